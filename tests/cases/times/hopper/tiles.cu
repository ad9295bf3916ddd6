// launch: square<16><<<(128, 128), (16, 16)>>>(n = 2048, a = random(4194304, 0, 1), b = random(4194304, 0, 1), c = zeros(4194304))
// launch: square<16><<<(16, 16), (16, 16)>>>(n = 256, a = random(65536, 0, 1), b = random(65536, 0, 1), c = zeros(65536))
// launch: column_each<<<(32, 32), 512>>>(n = 2048, a = random(4194304, 0, 1), b = random(4194304, 0, 1), c = zeros(4194304))
// launch: in_memory<<<(32, 32), (16, 16)>>>(n = 512, a = random(262144, 0, 1), b = random(262144, 0, 1), c = zeros(262144))
// launch: restricted<<<(32, 32), (16, 16)>>>(n = 512, a = random(262144, 0, 1), b = random(262144, 0, 1), c = zeros(262144))
// launch: row_each<<<4, 128>>>(n = 512, a = random(262144, 0, 1), b = random(262144, 0, 1), c = zeros(262144))
// launch: patch_each<<<(16, 16), (16, 16)>>>(n = 1024, a = random(1048576, 0, 1), b = random(1048576, 0, 1), c = zeros(1048576))
// launch: rolled<<<(64, 64), (16, 16)>>>(n = 1024, a = random(1048576, 0, 1), b = random(1048576, 0, 1), c = zeros(1048576))
template <int T> __global__ void square(int n, const float* a, const float* b, float* c) {
    __shared__ float left[T][T + 1], right[T][T + 1];
    int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * T + x, row = blockIdx.y * T + y;
    float sum = 0;
    for (int tile = 0; tile < n / T; ++tile) {
        left[y][x] = a[row * n + tile * T + x];
        right[y][x] = b[(tile * T + y) * n + col];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < T; ++k) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void column_each(int n, const float* a, const float* b, float* c) {
    __shared__ float left[64 * 8], right[8 * 64];
    unsigned t = threadIdx.x, col = t % 64, row = t / 64;
    float sum[8] = {};
    for (unsigned start = 0; start < n; start += 8) {
        left[t] = a[(blockIdx.y * 64 + t / 8) * n + start + t % 8];
        right[t] = b[(start + row) * n + blockIdx.x * 64 + col];
        __syncthreads();
        for (unsigned k = 0; k < 8; ++k) {
            float across = right[k * 64 + col];
            for (unsigned i = 0; i < 8; ++i) sum[i] += left[(row * 8 + i) * 8 + k] * across;
        }
        __syncthreads();
    }
    for (unsigned i = 0; i < 8; ++i) c[(blockIdx.y * 64 + row * 8 + i) * n + blockIdx.x * 64 + col] = sum[i];
}

__global__ void in_memory(int n, const float* a, const float* b, float* c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    for (int k = 0; k < n; k++) c[row * n + col] += a[row * n + k] * b[k * n + col];
}

__global__ void restricted(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    for (int k = 0; k < n; k++) c[row * n + col] += a[row * n + k] * b[k * n + col];
}

__global__ void row_each(int n, const float* a, const float* b, float* c) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int col = 0; col < n; col++) {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}

__global__ void patch_each(int n, const float* a, const float* b, float* c) {
    int col = (blockIdx.x * blockDim.x + threadIdx.x) * 4, row = (blockIdx.y * blockDim.y + threadIdx.y) * 4;
    float sum[4][4] = {};
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++) sum[i][j] += a[(row + i) * n + k] * b[k * n + col + j];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(row + i) * n + col + j] = sum[i][j];
}

__global__ void rolled(int n, const float* a, const float* b, float* c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

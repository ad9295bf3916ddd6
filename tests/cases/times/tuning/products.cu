// launch: direct<<<(16, 16), (16, 16)>>>(n = 256, a = random(65536, 0, 1), b = random(65536, 0, 1), c = zeros(65536))
// launch: direct<<<(256, 256), (16, 16)>>>(n = 4096, a = random(16777216, 0, 1), b = random(16777216, 0, 1), c = zeros(16777216))
// launch: guarded_tiles<<<(63, 63), (16, 16)>>>(n = 1000, a = random(1000000, 0, 1), b = random(1000000, 0, 1), c = zeros(1000000))
// launch: eight_by_eight<<<(32, 32), 256>>>(n = 4096, a = random(16777216, 0, 1), b = random(16777216, 0, 1), c = zeros(16777216))
// launch: eight_by_eight<<<(8, 8), 256>>>(n = 1024, a = random(1048576, 0, 1), b = random(1048576, 0, 1), c = zeros(1048576))
// launch: in_doubles<<<(64, 64), (16, 16)>>>(n = 1024, a = random(1048576, 0, 1), b = random(1048576, 0, 1), c = zeros(1048576))
__global__ void direct(int n, const float* a, const float* b, float* c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

__global__ void guarded_tiles(int n, const float* a, const float* b, float* c) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        right[y][x] = col < n && start + y < n ? b[(start + y) * n + col] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < n && col < n) c[row * n + col] = sum;
}

__global__ void eight_by_eight(int n, const float* a, const float* b, float* c) {
    __shared__ float left[128 * 8], right[8 * 128];
    int t = threadIdx.x, x = t % 16, y = t / 16;
    a += blockIdx.y * 128 * n;
    b += blockIdx.x * 128;
    c += blockIdx.y * 128 * n + blockIdx.x * 128;
    float sum[64] = {}, down[8], across[8];
    for (int start = 0; start < n; start += 8) {
        for (int r = 0; r < 128; r += 32) left[(t / 8 + r) * 8 + t % 8] = a[(t / 8 + r) * n + t % 8];
        for (int r = 0; r < 8; r += 2) right[(t / 128 + r) * 128 + t % 128] = b[(t / 128 + r) * n + t % 128];
        __syncthreads();
        a += 8;
        b += 8 * n;
        for (int k = 0; k < 8; k++) {
            for (int i = 0; i < 8; i++) down[i] = left[(y * 8 + i) * 8 + k];
            for (int j = 0; j < 8; j++) across[j] = right[k * 128 + x * 8 + j];
            for (int i = 0; i < 8; i++)
                for (int j = 0; j < 8; j++) sum[i * 8 + j] += down[i] * across[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) c[(y * 8 + i) * n + x * 8 + j] = sum[i * 8 + j];
}

__global__ void in_doubles(int n, const double* a, const double* b, double* c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[col * n + k];
    c[row * n + col] = sum;
}

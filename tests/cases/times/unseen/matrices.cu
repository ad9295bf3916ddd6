// launch: add_by_element<<<(256, 256), (16, 16)>>>(n = 4096, a = random(16777216, 0, 1), b = random(16777216, 0, 1), c = zeros(16777216))
// launch: add_by_row<<<16, 128>>>(n = 2048, a = random(4194304, 0, 1), b = random(4194304, 0, 1), c = zeros(4194304))
// launch: add_by_column<<<16, 128>>>(n = 2048, a = random(4194304, 0, 1), b = random(4194304, 0, 1), c = zeros(4194304))
// launch: transpose_by_reads<<<(128, 128), (16, 16)>>>(n = 2048, in = random(4194304, 0, 1), out = zeros(4194304))
// launch: product_in_place<<<(32, 32), (16, 16)>>>(n = 512, a = random(262144, 0, 1), b = random(262144, 0, 1), c = zeros(262144))
// launch: product_by_strips<<<(32, 32), 512>>>(n = 2048, a = random(4194304, 0, 1), b = random(4194304, 0, 1), c = zeros(4194304))
// launch: product_with_conflicts<<<(32, 32), (32, 32)>>>(n = 1024, a = random(1048576, 0, 1), b = random(1048576, 0, 1), c = zeros(1048576))
// launch: shortest_paths<<<(64, 256), (32, 8)>>>(n = 2048, via = 7, distance = random(4194304, 1, 100))
// launch: sparse_rows<<<1024, 256>>>(length = random(262144, 1, 32), column = random(8388608, 0, 262144), value = random(8388608, 0, 1), x = random(262144, 0, 1), y = zeros(262144))
__global__ void add_by_element(int n, const float* a, const float* b, float* c) {
    int at = (blockIdx.y * blockDim.y + threadIdx.y) * n + blockIdx.x * blockDim.x + threadIdx.x;
    c[at] = a[at] + b[at];
}

__global__ void add_by_row(int n, const float* a, const float* b, float* c) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int col = 0; col < n; col++) c[row * n + col] = a[row * n + col] + b[row * n + col];
}

__global__ void add_by_column(int n, const float* a, const float* b, float* c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    for (int row = 0; row < n; row++) c[row * n + col] = a[row * n + col] + b[row * n + col];
}

__global__ void transpose_by_reads(int n, const float* in, float* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * n + x] = in[x * n + y];
}

__global__ void product_in_place(int n, const float* a, const float* b, float* c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    for (int k = 0; k < n; k++) c[row * n + col] += a[row * n + k] * b[k * n + col];
}

__global__ void product_by_strips(int n, const float* a, const float* b, float* c) {
    __shared__ float left[64][8], right[8][64];
    int t = threadIdx.x, x = t % 64, y = t / 64;
    float sum[8] = {};
    for (int start = 0; start < n; start += 8) {
        left[t / 8][t % 8] = a[(blockIdx.y * 64 + t / 8) * n + start + t % 8];
        right[y][x] = b[(start + y) * n + blockIdx.x * 64 + x];
        __syncthreads();
        for (int k = 0; k < 8; k++) {
            float kept = right[k][x];
            for (int r = 0; r < 8; r++) sum[r] += left[y * 8 + r][k] * kept;
        }
        __syncthreads();
    }
    for (int r = 0; r < 8; r++) c[(blockIdx.y * 64 + y * 8 + r) * n + blockIdx.x * 64 + x] = sum[r];
}

__global__ void product_with_conflicts(int n, const float* a, const float* b, float* c) {
    __shared__ float left[32][32], right[32][32];
    int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y;
    float sum = 0;
    for (int start = 0; start < n; start += 32) {
        left[x][y] = a[row * n + start + x];
        right[x][y] = b[(start + y) * n + col];
        __syncthreads();
        for (int k = 0; k < 32; k++) sum += left[k][y] * right[x][k];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void shortest_paths(int n, int via, int* distance) {
    int to = blockIdx.x * blockDim.x + threadIdx.x, from = blockIdx.y * blockDim.y + threadIdx.y;
    int through = distance[from * n + via] + distance[via * n + to];
    if (through < distance[from * n + to]) distance[from * n + to] = through;
}

__global__ void sparse_rows(const int* length, const int* column, const float* value, const float* x, float* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = row * 32; k < row * 32 + length[row]; k++) sum += value[k] * x[column[k]];
    y[row] = sum;
}

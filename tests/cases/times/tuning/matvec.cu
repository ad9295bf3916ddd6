// launch: thread_to_row<<<16, 256>>>(n = 4096, a = random(16777216, 0, 1), x = random(4096, 0, 1), y = zeros(4096))
// launch: thread_to_row<<<128, 32>>>(n = 4096, a = random(16777216, 0, 1), x = random(4096, 0, 1), y = zeros(4096))
// launch: thread_to_column<<<16, 256>>>(n = 4096, a = random(16777216, 0, 1), x = random(4096, 0, 1), y = zeros(4096))
// launch: warp_to_row<<<512, 256>>>(n = 4096, a = random(16777216, 0, 1), x = random(4096, 0, 1), y = zeros(4096))
// launch: summed_in_memory<<<16, 256>>>(n = 4096, a = random(16777216, 0, 1), x = random(4096, 0, 1), y = zeros(4096))
// launch: sparse<<<1024, 256>>>(rows = 262144, length = random(262144, 1, 32), column = random(8388608, 0, 262144), value = random(8388608, 0, 1), x = random(262144, 0, 1), y = zeros(262144))
__global__ void thread_to_row(int n, const float* a, const float* x, float* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * x[k];
    y[row] = sum;
}

__global__ void thread_to_column(int n, const float* a, const float* x, float* y) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[k * n + col] * x[k];
    y[col] = sum;
}

__global__ void warp_to_row(int n, const float* a, const float* x, float* y) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int k = lane; k < n; k += 32) sum += a[row * n + k] * x[k];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(0xffffffff, sum, gap);
    if (lane == 0) y[row] = sum;
}

__global__ void summed_in_memory(int n, const float* a, const float* x, float* y) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < n; k++) y[col] += a[k * n + col] * x[k];
}

__global__ void sparse(int rows, const int* length, const int* column, const float* value, const float* x, float* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < length[row]; k++) sum += value[k * rows + row] * x[column[k * rows + row]];
    y[row] = sum;
}

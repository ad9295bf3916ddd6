// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 1), bins = zeros(16384))
// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 8), bins = zeros(16384))
// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 32), bins = zeros(16384))
// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 1024), bins = zeros(16384))
// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 4096), bins = zeros(16384))
// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 16384), bins = zeros(16384))
// launch: counting<<<8192, 256>>>(key = random(2097152, 0, 16777216), bins = zeros(16777216))
// launch: weighing<<<8192, 256>>>(key = random(2097152, 0, 16), bins = zeros(16384))
// launch: weighing<<<8192, 256>>>(key = random(2097152, 0, 4096), bins = zeros(16384))
// launch: folding<<<16384, 256>>>(width = 1024, x = random(4194304, 0, 1), sums = zeros(4194304))
// launch: folding<<<16384, 256>>>(width = 4194304, x = random(4194304, 0, 1), sums = zeros(4194304))
// launch: by_rows<<<16384, 256>>>(width = 1024, x = random(4194304, 0, 1), sums = zeros(4096))
// launch: letters<<<1024, 256>>>(n = 16777216, text = random(16777216, 0, 4), bins = zeros(256))
// launch: letters<<<1024, 256>>>(n = 16777216, text = random(16777216, 0, 256), bins = zeros(256))
// launch: totals<<<1024, 256>>>(n = 8388608, key = random(8388608, 0, 4), bins = zeros(256))
// launch: totals<<<1024, 256>>>(n = 8388608, key = random(8388608, 0, 256), bins = zeros(256))
__global__ void counting(const int* key, int* bins) {
    atomicAdd(&bins[key[blockIdx.x * blockDim.x + threadIdx.x]], 1);
}

__global__ void weighing(const int* key, float* bins) {
    atomicAdd(&bins[key[blockIdx.x * blockDim.x + threadIdx.x]], 0.5f);
}

__global__ void folding(int width, const float* x, float* sums) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&sums[i % width], x[i]);
}

__global__ void by_rows(int width, const float* x, float* sums) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&sums[i / width], x[i]);
}

__global__ void letters(int n, const unsigned char* text, unsigned* bins) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[text[i]], 1);
    __syncthreads();
    if (own[threadIdx.x] > 0) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void totals(int n, const int* key, int* bins) {
    __shared__ int own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[key[i]], i);
    __syncthreads();
    if (own[threadIdx.x] != 0) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

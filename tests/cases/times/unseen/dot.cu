// launch: by_atomics<<<4096, 256>>>(a = random(1048576, 0, 1), b = random(1048576, 0, 1), out = zeros(1))
// launch: by_shared_atomics<<<4096, 256>>>(a = random(1048576, 0, 1), b = random(1048576, 0, 1), out = zeros(1))
// launch: by_tree<<<32, 256>>>(n = 8388608, a = random(8388608, 0, 1), b = random(8388608, 0, 1), out = zeros(1))
// launch: by_tree<<<2048, 256>>>(n = 8388608, a = random(8388608, 0, 1), b = random(8388608, 0, 1), out = zeros(1))
// launch: by_tree<<<32768, 256>>>(n = 8388608, a = random(8388608, 0, 1), b = random(8388608, 0, 1), out = zeros(1))
// launch: by_chunks<<<128, 256>>>(each = 256, a = random(8388608, 0, 1), b = random(8388608, 0, 1), out = zeros(32768))
// launch: in_global_memory<<<8192, 1024>>>(a = random(8388608, 0, 1), b = random(8388608, 0, 1), out = zeros(8192))
__global__ void by_atomics(const double* a, const double* b, double* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(out, a[i] * b[i]);
}

__global__ void by_shared_atomics(const float* a, const float* b, float* out) {
    __shared__ float sum;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, a[i] * b[i]);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

__global__ void by_tree(int n, const float* a, const float* b, float* out) {
    __shared__ float part[256];
    int t = threadIdx.x;
    float sum = 0;
    for (int i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256) sum += a[i] * b[i];
    part[t] = sum;
    __syncthreads();
    for (int gap = 128; gap > 0; gap >>= 1) {
        if (t < gap) part[t] += part[t + gap];
        __syncthreads();
    }
    if (t == 0) atomicAdd(out, part[0]);
}

__global__ void by_chunks(int each, const float* a, const float* b, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < each; k++) sum += a[i * each + k] * b[i * each + k];
    out[i] = sum;
}

__global__ void in_global_memory(float* a, const float* b, float* out) {
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    a[i] *= b[i];
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        if (t % (2 * gap) == 0) a[i] += a[i + gap];
    }
    if (t == 0) out[blockIdx.x] = a[i];
}

// launch: two_at_load<<<32768, 256>>>(x = random(16777216, 0, 1), out = zeros(32768))
// launch: last_warp<<<32768, 256>>>(x = random(16777216, 0, 1), out = zeros(32768))
// launch: many_each<<<2048, 256>>>(n = 16777216, x = random(16777216, 0, 1), out = zeros(2048))
// launch: many_each<<<132, 256>>>(n = 16777216, x = random(16777216, 0, 1), out = zeros(2048))
// launch: in_place<<<8192, 1024>>>(x = random(16777216, 0, 1), out = zeros(8192))
// launch: warp_atomics<<<65536, 256>>>(x = random(16777216, 0, 1), out = zeros(1))
// launch: block_atomics<<<16384, 256>>>(x = random(4194304, 0, 1), out = zeros(1))
// launch: two_at_load<<<8192, 1024>>>(x = random(16777216, 0, 1), out = zeros(32768))
// launch: one_thread<<<1, 1>>>(n = 262144, x = random(262144, 0, 1), out = zeros(1))
__global__ void two_at_load(const float* x, float* out) {
    __shared__ float part[1024];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x * 2 + t;
    part[t] = x[i] + x[i + blockDim.x];
    __syncthreads();
    for (unsigned gap = blockDim.x / 2; gap > 0; gap >>= 1) {
        if (t < gap) part[t] += part[t + gap];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

__device__ float warp_sum(float v) {
    for (int gap = 16; gap > 0; gap /= 2) v += __shfl_down_sync(0xffffffff, v, gap);
    return v;
}

__device__ void block_sum(float own, float* out) {
    __shared__ float part[256];
    unsigned t = threadIdx.x;
    part[t] = own;
    __syncthreads();
    for (unsigned gap = 128; gap >= 32; gap >>= 1) {
        if (t < gap) part[t] += part[t + gap];
        __syncthreads();
    }
    if (t < 32) {
        float v = warp_sum(part[t]);
        if (t == 0) out[blockIdx.x] = v;
    }
}

__global__ void last_warp(const float* x, float* out) {
    unsigned i = blockIdx.x * 512 + threadIdx.x;
    block_sum(x[i] + x[i + 256], out);
}

__global__ void many_each(int n, const float* x, float* out) {
    float sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += x[i];
    block_sum(sum, out);
}

__global__ void in_place(float* x, float* out) {
    float* own = x + blockIdx.x * blockDim.x * 2;
    unsigned i = 2 * threadIdx.x;
    for (unsigned gap = 1; gap <= blockDim.x; gap *= 2) {
        if (threadIdx.x % gap == 0) own[i] += own[i + gap];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = own[0];
}

__global__ void warp_atomics(const float* x, float* out) {
    float v = warp_sum(x[blockIdx.x * blockDim.x + threadIdx.x]);
    if (threadIdx.x % 32 == 0) atomicAdd(out, v);
}

__global__ void block_atomics(const float* x, float* out) {
    __shared__ float total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, x[blockIdx.x * blockDim.x + threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(out, total);
}

__global__ void one_thread(int n, const float* x, float* out) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += x[i];
    *out = sum;
}

// launch: by_doubling<<<16384, 512>>>(in = random(8388608, 0, 1), out = zeros(8388608))
// launch: by_tree<<<8192, 512>>>(in = random(8388608, 0, 1), out = zeros(8388608))
// launch: by_shuffles<<<32768, 256>>>(in = random(8388608, 0, 1), out = zeros(8388608))
// launch: by_one_thread<<<32768, 256>>>(in = random(8388608, 0, 1), out = zeros(8388608))
__global__ void by_doubling(const float* in, float* out) {
    __shared__ float part[512];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = in[i];
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        float before = t >= gap ? part[t - gap] : 0;
        __syncthreads();
        part[t] += before;
    }
    out[i] = part[t];
}

__global__ void by_tree(const float* in, float* out) {
    __shared__ float part[1024];
    int t = threadIdx.x, i = blockIdx.x * 1024 + t;
    part[t] = in[i];
    part[t + 512] = in[i + 512];
    for (int gap = 1; gap <= 512; gap *= 2) {
        __syncthreads();
        int at = (t + 1) * 2 * gap - 1;
        if (at < 1024) part[at] += part[at - gap];
    }
    for (int gap = 256; gap > 0; gap /= 2) {
        __syncthreads();
        int at = (t + 1) * 2 * gap - 1;
        if (at + gap < 1024) part[at + gap] += part[at];
    }
    __syncthreads();
    out[i] = part[t];
    out[i + 512] = part[t + 512];
}

__global__ void by_shuffles(const float* in, float* out) {
    __shared__ float totals[8];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = in[i];
    for (int gap = 1; gap < 32; gap *= 2) {
        float before = __shfl_up_sync(0xffffffff, v, gap);
        if (lane >= gap) v += before;
    }
    if (lane == 31) totals[warp] = v;
    __syncthreads();
    for (int w = 0; w < warp; w++) v += totals[w];
    out[i] = v;
}

__global__ void by_one_thread(const float* in, float* out) {
    __shared__ float part[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = in[i];
    __syncthreads();
    if (t == 0)
        for (int k = 1; k < blockDim.x; k++) part[k] += part[k - 1];
    __syncthreads();
    out[i] = part[t];
}

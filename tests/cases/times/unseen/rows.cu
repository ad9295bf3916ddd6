// launch: softmax_by_thread<<<32, 256>>>(width = 1024, x = random(8388608, -1, 1), y = zeros(8388608))
// launch: softmax_by_warp<<<1024, 256>>>(width = 1024, x = random(8388608, -1, 1), y = zeros(8388608))
// launch: softmax_by_block<<<8192, 256>>>(width = 1024, x = random(8388608, -1, 1), y = zeros(8388608))
// launch: softmax_by_block<<<64, 256>>>(width = 65536, x = random(4194304, -1, 1), y = zeros(4194304))
// launch: normalise<<<8192, 128>>>(width = 768, x = random(6291456, -1, 1), gain = random(768, 0, 1), y = zeros(6291456))
// launch: gelu<<<32768, 256>>>(x = random(8388608, -1, 1), y = zeros(8388608))
__global__ void softmax_by_thread(int width, const float* x, float* y) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * width;
    float most = -1e30f, sum = 0;
    for (int k = 0; k < width; k++) most = fmaxf(most, x[first + k]);
    for (int k = 0; k < width; k++) sum += expf(x[first + k] - most);
    for (int k = 0; k < width; k++) y[first + k] = expf(x[first + k] - most) / sum;
}

__global__ void softmax_by_warp(int width, const float* x, float* y) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * width, lane = threadIdx.x & 31;
    float most = -1e30f, sum = 0;
    for (int k = lane; k < width; k += 32) most = fmaxf(most, x[first + k]);
    for (int gap = 16; gap > 0; gap >>= 1) most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, gap));
    for (int k = lane; k < width; k += 32) sum += expf(x[first + k] - most);
    for (int gap = 16; gap > 0; gap >>= 1) sum += __shfl_xor_sync(0xffffffff, sum, gap);
    for (int k = lane; k < width; k += 32) y[first + k] = expf(x[first + k] - most) / sum;
}

__device__ float block_sum(float v, float* part) {
    part[threadIdx.x] = v;
    for (int gap = blockDim.x / 2; gap > 0; gap >>= 1) {
        __syncthreads();
        if (threadIdx.x < gap) part[threadIdx.x] += part[threadIdx.x + gap];
    }
    __syncthreads();
    float sum = part[0];
    __syncthreads();
    return sum;
}

__global__ void softmax_by_block(int width, const float* x, float* y) {
    __shared__ float part[256];
    x += blockIdx.x * width;
    y += blockIdx.x * width;
    float sum = 0;
    for (int k = threadIdx.x; k < width; k += blockDim.x) sum += expf(x[k]);
    sum = block_sum(sum, part);
    for (int k = threadIdx.x; k < width; k += blockDim.x) y[k] = expf(x[k]) / sum;
}

__global__ void normalise(int width, const float* __restrict__ x, const float* __restrict__ gain, float* __restrict__ y) {
    __shared__ float part[128];
    int first = blockIdx.x * width;
    float sum = 0, squares = 0;
    for (int k = threadIdx.x; k < width; k += 128) {
        sum += x[first + k];
        squares += x[first + k] * x[first + k];
    }
    float mean = block_sum(sum, part) / width;
    float scale = rsqrtf(block_sum(squares, part) / width - mean * mean + 1e-5f);
    for (int k = threadIdx.x; k < width; k += 128) y[first + k] = (x[first + k] - mean) * scale * gain[k];
}

__global__ void gelu(const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    y[i] = 0.5f * v * (1 + tanhf(0.79788f * (v + 0.044715f * v * v * v)));
}

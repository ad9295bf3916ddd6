// launch: in_shared<<<1056, 256>>>(stride = 1, laps = 1024, out = zeros(270336))
// launch: in_shared<<<1056, 256>>>(stride = 4, laps = 1024, out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 0, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 1, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 3, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 9, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 33, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 1000, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
// launch: in_l1<<<1056, 256>>>(stride = 1025, laps = 1024, x = random(65536, 0, 1), out = zeros(270336))
__global__ void in_shared(int stride, int laps, float* out) {
    __shared__ float words[2048];
    for (int i = threadIdx.x; i < 2048; i += 256) words[i] = i;
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < laps; k++) sum += words[threadIdx.x % 32 * stride + k];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void in_l1(int stride, int laps, const float* x, float* out) {
    float sum = 0;
    for (int k = 0; k < laps; k++) sum += x[threadIdx.x % 32 * stride + k];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

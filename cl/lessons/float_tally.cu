// launch: tally<<<8, 32>>>(x = random(256, 0, 1), total = zeros(1))
__global__ void tally(const float* x, float* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, x[i]); // @add
}

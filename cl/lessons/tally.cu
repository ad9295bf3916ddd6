// launch: tally<<<8, 32>>>(x = iota(256), total = zeros(1))
__global__ void tally(int* x, int* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, x[i]); // @add
}

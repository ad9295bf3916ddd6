// launch: lookup<<<1, 8>>>(order = [989, 243, 819, 5, 6, 7, 8, 9], x = iota(1024))
__global__ void lookup(int* order, int* x) {
  int slot = blockIdx.x * blockDim.x + threadIdx.x;
  int i = order[slot];
  x[i] *= 2; // @work
}

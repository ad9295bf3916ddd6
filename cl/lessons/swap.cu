// launch: swap<<<1, 32>>>(x = iota(32), d = 1)
__global__ void swap(int* x, int d) {
  int t = threadIdx.x;
  int v = 10 * x[t];
  v = __shfl_xor_sync(~0u, v, d); // @shuffle
  x[t] = v; // @store
}

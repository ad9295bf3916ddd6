// launch: butterfly<<<1, 32>>>(x = fill(32, 1))
__global__ void butterfly(int* x) {
  int t = threadIdx.x, v = x[t];
  for (int d = 1; d < 32; d *= 2)
    v += __shfl_xor_sync(~0u, v, d); // @add
  x[t] = v; // @store
}

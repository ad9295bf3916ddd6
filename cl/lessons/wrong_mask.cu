// launch: wrong_mask<<<1, 32>>>(x = iota(32))
__global__ void wrong_mask(int* x) {
  int t = threadIdx.x, v = x[t];
  if (t < 12) v = __shfl_sync(0xff, v, 0); // @use
  x[t] = v;
}

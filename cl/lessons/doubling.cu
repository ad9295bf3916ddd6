// launch: doubling<<<1, 32>>>(x = fill(32, 1))
__global__ void doubling(int* x) {
  int t = threadIdx.x, v = x[t];
  for (int d = 1; d < 32; d *= 2) {
    int left = __shfl_up_sync(~0u, v, d); // @shuffle
    if (t >= d) v += left; // @add
  }
  x[t] = v; // @store
}

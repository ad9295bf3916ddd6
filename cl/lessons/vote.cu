// launch: vote<<<1, 32>>>(x = iota(32))
__global__ void vote(int* x) {
  int t = threadIdx.x;
  unsigned m = __ballot_sync(~0u, t < 12); // @ballot
  if (t < 12)
    x[t] = __shfl_sync(m, t, 11) + __popc(m); // @use
}

// launch: keep_odd<<<1, 8>>>(x = [3, 1, 4, 7, 5, 2, 9, 6], y = zeros(8))
__global__ void keep_odd(const int* x, int* y) {
  int t = threadIdx.x, v = x[t];
  unsigned kept = __ballot_sync(~0u, v % 2);
  int place = __popc(kept & ((1u << t) - 1)); // @place
  if (v % 2) // @store
    y[place] = v;
}

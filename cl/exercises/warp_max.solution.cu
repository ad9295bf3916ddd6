// launch: warp_max<<<1, 64>>>(x = random(64, 1, 1000), y = zeros(64))
__global__ void warp_max(int* x, int* y) {
  int t = threadIdx.x;
  int v = x[t];
  for (int d = 1; d < 32; d *= 2) v = max(v, __shfl_xor_sync(~0u, v, d));
  y[t] = v;
}

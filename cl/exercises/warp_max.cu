// launch: warp_max<<<1, 64>>>(x = random(64, 1, 1000), y = zeros(64))
__global__ void warp_max(int* x, int* y) {
  int t = threadIdx.x;
  int v = x[t];
  __shared__ int s[64];
  s[t] = v;
  __syncthreads();
  for (int k = 0; k < 32; k++) v = max(v, s[t / 32 * 32 + k]);
  y[t] = v;
}

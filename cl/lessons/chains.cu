// launch: chains<<<1, 32>>>(x = fill(1024, 0.1), y = zeros(2))
__global__ void chains(const float* x, float* y) {
  int t = threadIdx.x;
  float whole = 0, part = 0;
  for (int i = 0; i < 1024; i++) whole += x[i];
  for (int i = t; i < 1024; i += 32) part += x[i]; // @short
  for (int d = 16; d; d /= 2) part += __shfl_xor_sync(~0u, part, d);
  if (t == 0) y[0] = whole;
  if (t == 0) y[1] = part;
}

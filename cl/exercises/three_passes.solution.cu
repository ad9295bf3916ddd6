// let: n = 1000, x = random(n, -4, 4), y = fill(n, -1)
// launch: scale<<<(n + 255) / 256, 256>>>(x, y, n)
__global__ void scale(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(3 * x[i] + 2, 0.0f);
}

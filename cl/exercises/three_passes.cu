// let: n = 1000, x = random(n, -4, 4), y = fill(n, -1)
// launch: scale<<<(n + 255) / 256, 256>>>(x, y, n)
// launch: shift<<<(n + 255) / 256, 256>>>(y, n)
// launch: clip<<<(n + 255) / 256, 256>>>(y, n)
__global__ void scale(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 3 * x[i];
}

__global__ void shift(float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += 2;
}

__global__ void clip(float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(y[i], 0.0f);
}

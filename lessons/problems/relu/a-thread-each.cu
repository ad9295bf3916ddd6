// let: n = 6, x = random(n, -9, 9), y = fill(n, -1)
// launch: relu<<<(n + 255) / 256, 256>>>(x, y, n)
__global__ void relu(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0.0f);
}

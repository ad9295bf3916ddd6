// let: n = 6, x = random(n, -9, 9), y = fill(n, -1)
// launch: relu<<<1, 1024>>>(x, y, n)
__global__ void relu(const float* x, float* y, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = fmaxf(x[i], 0.0f);
}

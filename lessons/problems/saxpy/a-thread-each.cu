// let: n = 4, a = 2.0, x = random(n, -9, 9), y = random(n, -9, 9)
// launch: saxpy<<<(n + 255) / 256, 256>>>(a, x, y, n)
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

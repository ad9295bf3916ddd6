// let: n = 3, k = 2
// let: x = random(n + k - 1, 0, 9), w = random(k, -2, 2), y = zeros(n)
// launch: convolution_1d<<<(n + 255) / 256, 256>>>(x, w, y, n, k)
__global__ void convolution_1d(
    const float* x, const float* w, float* y, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = 0; j < k; j++) sum += x[i + j] * w[j];
  y[i] = sum;
}

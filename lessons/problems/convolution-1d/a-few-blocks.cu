// let: n = 3, k = 2
// let: x = random(n + k - 1, 0, 9), w = random(k, -2, 2), y = zeros(n)
// launch: convolution_1d<<<8, 1024>>>(x, w, y, n, k)
__global__ void convolution_1d(
    const float* x, const float* w, float* y, int n, int k) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n; i += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int j = 0; j < k; j++) sum += x[i + j] * w[j];
    y[i] = sum;
  }
}

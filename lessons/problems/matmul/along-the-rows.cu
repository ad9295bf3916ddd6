// let: m = 2, k = 3, n = 2, a = random((m, k), -3, 3)
// let: b = random((k, n), -3, 3), c = zeros((m, n))
// launch: matmul<<<((n + 31) / 32, (m + 7) / 8), (32, 8)>>>(a, b, c, m, k, n)
__global__ void matmul(
    const float* a, const float* b, float* c, int m, int k, int n) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int j = 0; j < k; j++) sum += a[row * k + j] * b[j * n + col];
  c[row * n + col] = sum;
}

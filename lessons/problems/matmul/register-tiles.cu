// let: m = 2, k = 3, n = 2, a = random((m, k), -3, 3)
// let: b = random((k, n), -3, 3), c = zeros((m, n))
// launch: matmul<<<((n + 63) / 64, (m + 63) / 64), (16, 16)>>>(a, b, c, m, k, n)
__global__ void matmul(
    const float* a, const float* b, float* c, int m, int k, int n) {
  __shared__ float left[64][17], right[16][64];
  int x = threadIdx.x, y = threadIdx.y;
  int top = 64 * blockIdx.y + y, first = 64 * blockIdx.x + x;
  float sums[4][4] = {};
  for (int base = 0; base < k; base += 16) {
    #pragma unroll
    for (int j = 0; j < 64; j += 16) {
      left[y + j][x] = top + j < m && base + x < k ? a[(top + j) * k + base + x] : 0;
      right[y][x + j] = base + y < k && first + j < n ? b[(base + y) * n + first + j] : 0;
    }
    __syncthreads();
    for (int j = 0; j < 16; j++) {
      float q[4] = {right[j][x], right[j][x + 16], right[j][x + 32], right[j][x + 48]};
      #pragma unroll
      for (int r = 0; r < 4; r++) {
        float p = left[y + 16 * r][j];
        #pragma unroll
        for (int s = 0; s < 4; s++) sums[r][s] += p * q[s];
      }
    }
    __syncthreads();
  }
  #pragma unroll
  for (int r = 0; r < 4; r++)
    #pragma unroll
    for (int s = 0; s < 4; s++)
      if (top + 16 * r < m && first + 16 * s < n)
        c[(top + 16 * r) * n + first + 16 * s] = sums[r][s];
}

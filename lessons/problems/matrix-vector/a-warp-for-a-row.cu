// let: h = 2, w = 3
// let: a = random((h, w), 0, 4), x = random(w, 0, 4), y = zeros(h)
// launch: matrix_vector<<<(h + 3) / 4, (32, 4)>>>(a, x, y, h, w)
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void matrix_vector(
    const float* a, const float* x, float* y, int h, int w) {
  int row = 4 * blockIdx.x + threadIdx.y;
  if (row >= h) return;
  float sum = 0;
  for (int col = threadIdx.x; col < w; col += 32) sum += a[row * w + col] * x[col];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[row] = sum;
}

// let: h = 2, w = 3, x = random((h, w), -2, 2), y = zeros((h, w))
// launch: softmax<<<(h + 3) / 4, (32, 4)>>>(x, y, h, w)
__device__ float warp_max(float v) {
  for (int d = 16; d > 0; d /= 2) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
  return v;
}
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void softmax(const float* x, float* y, int h, int w) {
  int row = 4 * blockIdx.x + threadIdx.y;
  if (row >= h) return;
  x += row * w;
  y += row * w;
  float top = -INFINITY, sum = 0;
  for (int col = threadIdx.x; col < w; col += 32) top = fmaxf(top, x[col]);
  top = warp_max(top);
  for (int col = threadIdx.x; col < w; col += 32) sum += expf(x[col] - top);
  float scale = 1 / warp_sum(sum);
  for (int col = threadIdx.x; col < w; col += 32) y[col] = expf(x[col] - top) * scale;
}

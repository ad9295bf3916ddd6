// let: h = 2, w = 3, x = random((h, w), -9, 9), y = zeros((h, w))
// launch: layer_norm<<<(h + 3) / 4, (32, 4)>>>(x, y, h, w)
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void layer_norm(const float* x, float* y, int h, int w) {
  int row = 4 * blockIdx.x + threadIdx.y;
  if (row >= h) return;
  x += row * w;
  y += row * w;
  float sum = 0, squares = 0;
  for (int col = threadIdx.x; col < w; col += 32) sum += x[col];
  float mean = warp_sum(sum) / w;
  for (int col = threadIdx.x; col < w; col += 32)
    squares += (x[col] - mean) * (x[col] - mean);
  float scale = rsqrtf(warp_sum(squares) / w + 0.00001f);
  for (int col = threadIdx.x; col < w; col += 32) y[col] = (x[col] - mean) * scale;
}

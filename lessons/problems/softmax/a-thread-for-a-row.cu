// let: h = 2, w = 3, x = random((h, w), -2, 2), y = zeros((h, w))
// launch: softmax<<<(h + 31) / 32, 32>>>(x, y, h, w)
__global__ void softmax(const float* x, float* y, int h, int w) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= h) return;
  x += row * w;
  y += row * w;
  float top = -INFINITY, sum = 0;
  for (int col = 0; col < w; col++) top = fmaxf(top, x[col]);
  for (int col = 0; col < w; col++) sum += expf(x[col] - top);
  float scale = 1 / sum;
  for (int col = 0; col < w; col++) y[col] = expf(x[col] - top) * scale;
}

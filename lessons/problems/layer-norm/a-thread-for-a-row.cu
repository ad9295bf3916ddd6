// let: h = 2, w = 3, x = random((h, w), -9, 9), y = zeros((h, w))
// launch: layer_norm<<<(h + 31) / 32, 32>>>(x, y, h, w)
__global__ void layer_norm(const float* x, float* y, int h, int w) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= h) return;
  x += row * w;
  y += row * w;
  float sum = 0, squares = 0;
  for (int col = 0; col < w; col++) sum += x[col];
  float mean = sum / w;
  for (int col = 0; col < w; col++)
    squares += (x[col] - mean) * (x[col] - mean);
  float scale = rsqrtf(squares / w + 0.00001f);
  for (int col = 0; col < w; col++) y[col] = (x[col] - mean) * scale;
}

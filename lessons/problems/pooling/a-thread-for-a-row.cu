// let: h = 3, w = 4, x = random((h, w), -9, 9)
// let: y = zeros(((h + 1) / 2, (w + 1) / 2))
// launch: pooling<<<(h + 63) / 64, 32>>>(x, y, h, w)
__global__ void pooling(const float* x, float* y, int h, int w) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (2 * row >= h) return;
  for (int col = 0; 2 * col < w; col++) {
    int right = min(2 * col + 1, w - 1), below = min(2 * row + 1, h - 1);
    float upper = fmaxf(x[2 * row * w + 2 * col], x[2 * row * w + right]);
    float lower = fmaxf(x[below * w + 2 * col], x[below * w + right]);
    y[row * ((w + 1) / 2) + col] = fmaxf(upper, lower);
  }
}

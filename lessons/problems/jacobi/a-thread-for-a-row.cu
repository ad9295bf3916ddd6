// let: h = 3, w = 4, x = random((h, w), 0, 9), y = zeros((h, w))
// launch: jacobi<<<(h + 31) / 32, 32>>>(x, y, h, w)
__global__ void jacobi(const float* x, float* y, int h, int w) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= h) return;
  for (int col = 0; col < w; col++) {
    int i = row * w + col;
    bool is_edge = row == 0 || col == 0 || row == h - 1 || col == w - 1;
    y[i] = is_edge ? x[i] : 0.25f * (x[i - w] + x[i - 1] + x[i + 1] + x[i + w]);
  }
}

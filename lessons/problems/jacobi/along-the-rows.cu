// let: h = 3, w = 4, x = random((h, w), 0, 9), y = zeros((h, w))
// launch: jacobi<<<((w + 31) / 32, (h + 7) / 8), (32, 8)>>>(x, y, h, w)
__global__ void jacobi(const float* x, float* y, int h, int w) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= h || col >= w) return;
  int i = row * w + col;
  bool is_edge = row == 0 || col == 0 || row == h - 1 || col == w - 1;
  y[i] = is_edge ? x[i] : 0.25f * (x[i - w] + x[i - 1] + x[i + 1] + x[i + w]);
}

// let: h = 2, w = 3, a = random((h, w), -9, 9), b = zeros((w, h))
// launch: transpose<<<((w + 31) / 32, (h + 7) / 8), (32, 8)>>>(a, b, h, w)
__global__ void transpose(const float* a, float* b, int h, int w) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < h && col < w) b[col * h + row] = a[row * w + col];
}

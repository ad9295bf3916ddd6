// let: h = 2, w = 3
// let: a = random(h, -9, 9), b = random(w, -9, 9), c = zeros((h, w))
// launch: outer_product<<<((w + 31) / 32, (h + 7) / 8), (32, 8)>>>(a, b, c, h, w)
__global__ void outer_product(
    const float* a, const float* b, float* c, int h, int w) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < h && col < w) c[row * w + col] = a[row] * b[col];
}

// let: h = 2, w = 3
// let: a = random(h, -9, 9), b = random(w, -9, 9), c = zeros((h, w))
// launch: outer_product<<<((w + 255) / 256, (h + 7) / 8), 256>>>(a, b, c, h, w)
__global__ void outer_product(
    const float* a, const float* b, float* c, int h, int w) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= w) return;
  float factor = b[col];
  int first = 8 * blockIdx.y;
  for (int row = first; row < min(first + 8, h); row++)
    c[row * w + col] = a[row] * factor;
}

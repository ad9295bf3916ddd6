// let: h = 2, w = 3, x = random((h, w), 0, 9)
// let: f = random((3, 3), -1, 1), y = zeros((h, w))
// launch: convolution_2d<<<((w + 127) / 128, (h + 7) / 8), 128>>>(x, f, y, h, w)
__device__ float3 three(const float* x, int row, int col, int h, int w) {
  if (row < 0 || row >= h) return make_float3(0, 0, 0);
  const float* p = x + row * w + col;
  return make_float3(col > 0 ? p[-1] : 0, p[0], col + 1 < w ? p[1] : 0);
}
__device__ float dot3(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__global__ void convolution_2d(
    const float* x, const float* f, float* y, int h, int w) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, top = 8 * blockIdx.y;
  if (col >= w) return;
  float3 f0 = three(f, 0, 1, 3, 3), f1 = three(f, 1, 1, 3, 3), f2 = three(f, 2, 1, 3, 3);
  float3 above = three(x, top - 1, col, h, w), here = three(x, top, col, h, w);
  #pragma unroll
  for (int j = 0; j < 8; j++) {
    float3 below = three(x, top + j + 1, col, h, w);
    if (top + j < h) y[(top + j) * w + col] = dot3(above, f0) + dot3(here, f1) + dot3(below, f2);
    above = here;
    here = below;
  }
}

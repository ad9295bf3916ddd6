// let: h = 2, w = 3
// let: a = random((h, w), 0, 4), x = random(w, 0, 4), y = zeros(h)
// launch: matrix_vector<<<(h + 63) / 64, 64>>>(a, x, y, h, w)
__global__ void matrix_vector(
    const float* a, const float* x, float* y, int h, int w) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= h) return;
  float sum = 0;
  for (int col = 0; col < w; col++) sum += a[i * w + col] * x[col];
  y[i] = sum;
}

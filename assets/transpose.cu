// launch: paint<<<(3, 3), (16, 16)>>>(in = zeros((48, 48)), n = 48)
// launch: transpose<<<(3, 3), (16, 16)>>>(in, out = zeros((48, 48)), n = 48)

// The Mandelbrot set.
__global__ void paint(float* in, int n) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float a = 0, b = 0;
  int laps = 0;
  for (; laps < 17 && a * a + b * b < 4; laps++) {
    float next = a * a - b * b + 2.7f * x / n - 2.05f;
    b = 2 * a * b + 2.7f * (y + 0.5f) / n - 1.35f;
    a = next;
  }
  in[y * n + x] = laps == 17 ? 0 : min(laps, 12);
}

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[16][17];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y];
}

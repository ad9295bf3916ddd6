// launch: blur<<<(4, 2), (8, 8)>>>(in = random((18, 34), 100, 200), out = zeros((16, 32)), width = 32)
__constant__ float weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
__global__ void blur(const float* in, float* out, int width) {
  __shared__ float tile[10][10];
  int x = threadIdx.x, y = threadIdx.y;
  int left = 8 * blockIdx.x, top = 8 * blockIdx.y;
  for (int i = 8 * y + x; i < 100; i += 64) {
    int v = i / 10, u = i % 10;
    tile[v][u] = in[(top + v) * (width + 2) + left + u]; // @load
  }
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy < 3; dy++)
    for (int dx = 0; dx < 3; dx++)
      sum += weight[dy][dx] * tile[y + dy][x + dx];
  out[(top + y) * width + left + x] = sum / 16;
}

// launch: blur<<<(4, 2), (8, 8)>>>(in = random((18, 34), 100, 200), out = zeros((16, 32)), width = 32)
__constant__ float weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
__global__ void blur(const float* in, float* out, int width) {
  __shared__ float tile[8][8];
  int x = threadIdx.x, y = threadIdx.y;
  int col = 8 * blockIdx.x + x, row = 8 * blockIdx.y + y;
  tile[y][x] = in[(row + 1) * (width + 2) + col + 1]; // @load
  __syncthreads();
  float sum = 0;
  for (int v = max(y - 1, 0); v <= min(y + 1, 7); v++)
    for (int u = max(x - 1, 0); u <= min(x + 1, 7); u++)
      sum += weight[v - y + 1][u - x + 1] * tile[v][u];
  out[row * width + col] = sum / 16;
}

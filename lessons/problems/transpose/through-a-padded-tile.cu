// let: h = 2, w = 3, a = random((h, w), -9, 9), b = zeros((w, h))
// launch: transpose<<<((w + 31) / 32, (h + 31) / 32), (32, 8)>>>(a, b, h, w)
__global__ void transpose(const float* a, float* b, int h, int w) {
  __shared__ float tile[32][33];
  int x = threadIdx.x, left = 32 * blockIdx.x, top = 32 * blockIdx.y;
  for (int y = threadIdx.y; y < 32; y += 8)
    if (top + y < h && left + x < w) tile[y][x] = a[(top + y) * w + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8)
    if (left + y < w && top + x < h) b[(left + y) * h + top + x] = tile[x][y];
}

// launch: box<<<(2, 2), (16, 16)>>>(in = random((36, 36), 0, 100), out = zeros((32, 32)))
__global__ void box(const int* in, int* out) {
  __shared__ int tile[20][20];
  int x = threadIdx.x, y = threadIdx.y;
  int left = 16 * blockIdx.x, top = 16 * blockIdx.y;
  for (int i = 16 * y + x; i < 400; i += 256)
    tile[i / 20][i % 20] = in[(top + i / 20) * 36 + left + i % 20];
  __syncthreads();
  int sum = 0;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++)
      sum += tile[y + dy][x + dx];
  out[(top + y) * 32 + left + x] = sum;
}

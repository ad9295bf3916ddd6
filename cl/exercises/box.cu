// launch: box<<<(2, 2), (16, 16)>>>(in = random((36, 36), 0, 100), out = zeros((32, 32)))
__global__ void box(const int* in, int* out) {
  int x = threadIdx.x, y = threadIdx.y;
  int left = 16 * blockIdx.x, top = 16 * blockIdx.y;
  int sum = 0;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++)
      sum += in[(top + y + dy) * 36 + left + x + dx];
  out[(top + y) * 32 + left + x] = sum;
}

// launch: tiles<<<(2, 2), (16, 16)>>>(a = random(1024, 0, 10), b = random(1024, 0, 10), c = zeros(1024))
__global__ void tiles(int* a, int* b, int* c) {
  int x = threadIdx.x, y = threadIdx.y;
  int col = 16 * blockIdx.x + x, row = 16 * blockIdx.y + y;
  int sum = 0;
  for (int k = 0; k < 32; k++) sum += a[row * 32 + k] * b[k * 32 + col];
  c[row * 32 + col] = sum;
}

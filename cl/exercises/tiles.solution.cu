// launch: tiles<<<(2, 2), (16, 16)>>>(a = random(1024, 0, 10), b = random(1024, 0, 10), c = zeros(1024))
__global__ void tiles(int* a, int* b, int* c) {
  int x = threadIdx.x, y = threadIdx.y;
  int col = 16 * blockIdx.x + x, row = 16 * blockIdx.y + y;
  int sum = 0;
  __shared__ int left[16][16], right[16][16];
  for (int base = 0; base < 32; base += 16) {
    left[y][x] = a[row * 32 + base + x];
    right[y][x] = b[(base + y) * 32 + col];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * 32 + col] = sum;
}

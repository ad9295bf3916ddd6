// launch: product<<<(2, 2), (16, 16)>>>(a = iota(1024), b = iota(1024), c = zeros(1024))
__global__ void product(int* a, int* b, int* c) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int sum = 0;
  for (int k = 0; k < 32; k++)
    sum += a[row * 32 + k] * b[k * 32 + col]; // @load
  c[row * 32 + col] = sum;
}

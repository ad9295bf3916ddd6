// launch: few_blocks<<<2, 64>>>(n = 1000, x = random(1000, 1, 100))
// launch: few_blocks<<<3, 32>>>(n = 500, x)
__global__ void few_blocks(int n, int* x) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n; i += gridDim.x * blockDim.x) x[i] = x[i] * x[i] + 1;
}

// launch: triple<<<4, 256>>>(n = 1000, x = random(1000, 1, 100), y = zeros(1000))
__global__ void triple(int n, int* x, int* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 3 * x[i];
}

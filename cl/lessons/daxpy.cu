// launch: daxpy<<<4, 256>>>(n = 1000, a = 2.0, x = iota(1000), y = fill(1000, 1))
__global__ void daxpy(int n, double a,
    double* x, double* y) {
  int block = blockIdx.x;
  int size = blockDim.x;
  int thread = threadIdx.x;
  int i = block * size + thread; // @index
  if (i < n) // @guard
    y[i] = a * x[i] + y[i]; // @work
}

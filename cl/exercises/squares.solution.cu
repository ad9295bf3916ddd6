#include <cstdio>
#include <cstdlib>

__global__ void square(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= x[i];
}

int main(int argc, char** argv) {
  const int n = 5000;
  int *x, *d_x;
  cudaMallocHost(&x, n * sizeof(int));
  cudaMalloc(&d_x, n * sizeof(int));
  srand(argc > 1 ? atoi(argv[1]) : 1);
  for (int i = 0; i < n; i++) x[i] = rand() % 100;

  cudaMemcpy(d_x, x, n * sizeof(int), cudaMemcpyHostToDevice);
  square<<<(n + 255) / 256, 256>>>(d_x, n);
  cudaMemcpyAsync(x, d_x, n * sizeof(int), cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();

  long total = 0;
  for (int i = 0; i < n; i++) total += x[i];
  printf("%ld\n", total);
}

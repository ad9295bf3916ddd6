#include <cstdio>
#include <cstdlib>

const int N = 1 << 20;

__global__ void scramble(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = x[i] * x[i] % 1009;
}

int main(int argc, char** argv) {
  int *x, *d_x;
  x = (int*)malloc(N * sizeof(int));
  cudaMalloc(&d_x, N * sizeof(int));
  srand(argc > 1 ? atoi(argv[1]) : 1);
  for (int i = 0; i < N; i++) x[i] = rand() % 1000;

  cudaMemcpy(d_x, x, N * sizeof(int), cudaMemcpyHostToDevice);
  scramble<<<N / 256, 256>>>(d_x);
  cudaMemcpy(x, d_x, N * sizeof(int), cudaMemcpyDeviceToHost);

  long total = 0;
  for (int i = 0; i < N; i++) total += x[i];
  printf("%ld\n", total);
}

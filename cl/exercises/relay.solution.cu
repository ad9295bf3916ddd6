#include <cstdio>
#include <cstdlib>

const int N = 1 << 20;

__global__ void scramble(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = x[i] * x[i] % 1009;
}

int main(int argc, char** argv) {
  int *x, *d_x;
  cudaMallocHost(&x, N * sizeof(int));
  cudaMalloc(&d_x, N * sizeof(int));
  srand(argc > 1 ? atoi(argv[1]) : 1);
  for (int i = 0; i < N; i++) x[i] = rand() % 1000;

  const int SIZE = N / 4;
  for (int at = 0; at < N; at += SIZE) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemcpyAsync(d_x + at, x + at, SIZE * sizeof(int), cudaMemcpyHostToDevice, stream);
    scramble<<<SIZE / 256, 256, 0, stream>>>(d_x + at);
    cudaMemcpyAsync(x + at, d_x + at, SIZE * sizeof(int), cudaMemcpyDeviceToHost, stream);
  }
  cudaDeviceSynchronize();

  long total = 0;
  for (int i = 0; i < N; i++) total += x[i];
  printf("%ld\n", total);
}

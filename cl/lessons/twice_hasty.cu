#include <cstdio>

const int N = 1 << 20, BYTES = N * sizeof(float);

__global__ void count_twice(float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 2 * (N - i);
}

int main() {
  float *y, *d_y;
  cudaMallocHost(&y, BYTES);
  for (int i = 0; i < N; i++) y[i] = 0;
  cudaMalloc(&d_y, BYTES);
  count_twice<<<N / 256, 256>>>(d_y);
  cudaMemcpyAsync(y, d_y, BYTES, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", y[N - 1], y[N - 2], y[N - 3]);
}

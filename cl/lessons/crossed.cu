#include <cstdio>

const int N = 1 << 22, BYTES = N * sizeof(float);

__global__ void twice_the_last(const float* x, float* y) {
  *y = 2 * x[N - 1];
}

int main() {
  float *x, *d_x, *y;
  cudaMallocHost(&x, BYTES);
  cudaMallocHost(&y, sizeof(float));
  for (int i = 0; i < N; i++) x[i] = 1;
  cudaMalloc(&d_x, BYTES);
  cudaMemset(d_x, 0, BYTES);
  cudaStream_t copying, working;
  cudaStreamCreate(&copying);
  cudaStreamCreate(&working);
  cudaMemcpyAsync(d_x, x, BYTES, cudaMemcpyHostToDevice, copying);
  twice_the_last<<<1, 1, 0, working>>>(d_x, y);
  cudaDeviceSynchronize();
  printf("%g\n", *y);
}

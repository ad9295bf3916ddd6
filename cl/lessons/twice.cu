#include <cstdio>

__global__ void clear(float* y) {
  y[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

__global__ void add_twice(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += 2 * x[i];
}

int main() {
  float x[2048], y[2048] = {}, *d_x, *d_y;
  for (int i = 0; i < 2048; i++) x[i] = i + 1;
  cudaMalloc(&d_x, sizeof x);
  cudaMalloc(&d_y, sizeof y);
  cudaMemcpy(d_x, x, sizeof x, cudaMemcpyHostToDevice);
  clear<<<8, 256>>>(d_y);
  add_twice<<<8, 256>>>(d_x, d_y);
  cudaMemcpy(y, d_y, sizeof y, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", y[0], y[1], y[2]);
}

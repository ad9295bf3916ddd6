#include <cstdio>
#include <cstdlib>

#ifndef CHUNKS
#define CHUNKS 1
#endif
#ifndef PINNED
#define PINNED 1
#endif
#ifndef RUNS
#define RUNS 1
#endif
const int N = 1 << 20, SIZE = N / CHUNKS, BYTES = SIZE * sizeof(float);
const cudaMemcpyKind IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;

__global__ void work(float* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  for (int k = 0; k < 200; k++) v = sqrtf(v + 2);
  x[i] = v;
}

int main() {
  float *x, *d_x, milliseconds;
  if (PINNED) cudaMallocHost(&x, N * sizeof(float));
  else x = (float*)malloc(N * sizeof(float));
  for (int i = 0; i < N; i++) x[i] = i;
  cudaMalloc(&d_x, N * sizeof(float));
  cudaStream_t stream[CHUNKS];
  for (int c = 0; c < CHUNKS; c++) cudaStreamCreate(&stream[c]);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (int run = 0; run < RUNS; run++) {
    cudaEventRecord(start);
    for (int c = 0; c < CHUNKS; c++) {
      int at = c * SIZE;
      cudaMemcpyAsync(d_x + at, x + at, BYTES, IN, stream[c]);
      work<<<SIZE / 256, 256, 0, stream[c]>>>(d_x + at);
      cudaMemcpyAsync(x + at, d_x + at, BYTES, OUT, stream[c]);
    }
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
  }
  cudaEventElapsedTime(&milliseconds, start, stop);
  printf("x ends in %g, after %.4f ms\n", x[N - 1], milliseconds);
}

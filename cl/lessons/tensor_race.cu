#include <cstdio>
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;

#ifndef SIDE
#define SIDE 64
#endif
#ifndef TENSOR
#define TENSOR 1
#endif

__global__ void fill(half* x) {
  x[blockIdx.x * blockDim.x + threadIdx.x] = __float2half(1);
}

__global__ void by_cell(const half* a, const half* b, float* c) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < SIDE; k++) sum += __half2float(a[row * SIDE + k]) * __half2float(b[k * SIDE + col]);
  c[row * SIDE + col] = sum;
}

__global__ void by_tile(const half* a, const half* b, float* c) {
  int left = 16 * (blockIdx.x * blockDim.y + threadIdx.y);
  int top = 16 * blockIdx.y;
  fragment<matrix_a, 16, 16, 16, half, row_major> of_a;
  fragment<matrix_b, 16, 16, 16, half, row_major> of_b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  for (int k = 0; k < SIDE; k += 16) {
    load_matrix_sync(of_a, a + top * SIDE + k, SIDE);
    load_matrix_sync(of_b, b + k * SIDE + left, SIDE);
    mma_sync(sum, of_a, of_b, sum);
  }
  store_matrix_sync(c + top * SIDE + left, sum, SIDE, mem_row_major);
}

int main() {
  half *a, *b;
  float *c, last, milliseconds;
  cudaMalloc(&a, SIDE * SIDE * sizeof(half));
  cudaMalloc(&b, SIDE * SIDE * sizeof(half));
  cudaMalloc(&c, SIDE * SIDE * sizeof(float));
  fill<<<SIDE * SIDE / 256, 256>>>(a);
  fill<<<SIDE * SIDE / 256, 256>>>(b);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  // Only the last run is timed.
  for (int run = 0; run < 3; run++) {
    cudaEventRecord(start);
    if (TENSOR) by_tile<<<dim3(SIDE / 64, SIDE / 16), dim3(32, 4)>>>(a, b, c);
    else by_cell<<<dim3(SIDE / 32, SIDE / 8), dim3(32, 8)>>>(a, b, c);
    cudaEventRecord(stop);
  }
  cudaMemcpy(&last, c + SIDE * SIDE - 1, sizeof last, cudaMemcpyDeviceToHost);
  cudaEventElapsedTime(&milliseconds, start, stop);
  printf("c ends in %g, after %.4f ms\n", last, milliseconds);
}

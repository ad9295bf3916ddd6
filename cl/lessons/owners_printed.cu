#include <cstdio>
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void owners(float* c) {
  fragment<accumulator, 16, 16, 16, float> sum;
  for (int i = 0; i < sum.num_elements; i++) sum.x[i] = threadIdx.x;
  store_matrix_sync(c, sum, 16, mem_row_major);
}

int main() {
  float c[16][16], *d_c;
  cudaMalloc(&d_c, sizeof c);
  owners<<<1, 32>>>(d_c);
  cudaMemcpy(c, d_c, sizeof c, cudaMemcpyDeviceToHost);
  for (int row = 0; row < 10; row++) {
    for (int col = 0; col < 16; col++) printf("%3g", c[row][col]);
    printf("\n");
  }
}

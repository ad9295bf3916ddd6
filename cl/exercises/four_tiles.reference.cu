#include <cuda_fp16.h>
__global__ void four_tiles(const half* a, const half* b, float* c, int depth) {
  int row = 16 * blockIdx.y + threadIdx.x / 2;
  int left = 16 * blockIdx.x + threadIdx.x % 2 * 8;
  for (int col = left; col < left + 8; col++)
    for (int k = 0; k < depth; k++)
      c[row * 32 + col] += __half2float(a[row * depth + k]) * __half2float(b[k * 32 + col]);
}

// let: depth = 48, a = random((32, depth), 0, 2), b = random((depth, 32), 0, 2), c = zeros((32, 32))
// launch: four_tiles<<<(2, 2), 32>>>(a, b, c, depth)
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void four_tiles(const half* a, const half* b, float* c, int depth) {
  fragment<matrix_a, 16, 16, 16, half, row_major> of_a;
  fragment<matrix_b, 16, 16, 16, half, row_major> of_b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  int left = 16 * blockIdx.x, top = 16 * blockIdx.y;
  for (int k = 0; k < depth; k += 16) {
    load_matrix_sync(of_a, a + top * depth + k, depth);
    load_matrix_sync(of_b, b + k * 32 + left, 32);
    mma_sync(sum, of_a, of_b, sum);
  }
  store_matrix_sync(c + top * 32 + left, sum, 32, mem_row_major);
}

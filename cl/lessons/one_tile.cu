// launch: one_tile<<<1, 32>>>(a = random((16, 16), 0, 4), b = random((16, 16), 0, 4), c = zeros((16, 16)))
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void one_tile(const half* a, const half* b, float* c) {
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  mma_sync(sum, left, right, sum); // @multiply
  store_matrix_sync(c, sum, 16, mem_row_major);
}

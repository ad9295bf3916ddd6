// launch: owners<<<1, 32>>>(c = zeros((16, 16)))
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void owners(float* c) {
  fragment<accumulator, 16, 16, 16, float> sum;
  for (int i = 0; i < sum.num_elements; i++) sum.x[i] = threadIdx.x;
  store_matrix_sync(c, sum, 16, mem_row_major);
}

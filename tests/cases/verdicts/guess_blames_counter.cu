// Correct when `arrived` starts at 0 and `blocks` is the grid's size.
__global__ void meet(int* arrived, int* out, int blocks) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < blocks) {}
  }
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

// launch: meet<<<8, 16>>>(here = zeros(1))
__global__ void meet(int* here) {
  int all = gridDim.x;
  if (threadIdx.x == 0) {
    atomicAdd(here, 1); // @arrive
    while (atomicAdd(here, 0) < all) {} // @spin
  }
  __syncthreads();
}

// Correct with the 10 threads to a block that it is written for.
#define TILE 10
__global__ void reverse_tiles(const int* in, int* out) {
  __shared__ int tile[TILE];
  int i = blockIdx.x * TILE + threadIdx.x;
  tile[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = tile[TILE - 1 - threadIdx.x];
}

__global__ void clear(int* x) {
  x[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}
__global__ void mirror(int* x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = tile[63 - threadIdx.x];
}

// launch: mirror<<<1, 128>>>(x = iota(128))
__global__ void mirror(int* x) {
  __shared__ int tile[128];
  int t = threadIdx.x;
  tile[t] = x[t]; // @write
  __syncthreads(); // @barrier
  x[t] = tile[127 - t]; // @read
}

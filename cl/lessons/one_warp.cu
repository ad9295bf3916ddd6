// launch: one_warp<<<1, 32>>>(x = iota(32))
__global__ void one_warp(int* x) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  tile[t] = x[t]; // @write
  __syncwarp(); // @sync
  x[t] = tile[t ^ 1]; // @read
}

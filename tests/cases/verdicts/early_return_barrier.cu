// launch: stage<<<1, 64>>>(x = iota(50), n = 50)
__global__ void stage(int* x, int n) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  if (t >= n) return;
  tile[t] = x[t];
  __syncthreads();
  x[t] = tile[n - 1 - t];
}

// launch: early<<<1, 64>>>(x = iota(50), n = 50)
__global__ void early(int* x, int n) {
  int t = threadIdx.x;
  if (t >= n) return; // @return
  __syncthreads(); // @barrier
  x[t] += 1;
}

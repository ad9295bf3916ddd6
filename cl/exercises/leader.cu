// launch: leader<<<1, 64>>>(x = random(32, 1, 1000), y = zeros(64))
__global__ void leader(int* x, int* y) {
  __shared__ int a[32], b[32];
  int t = threadIdx.x;
  if (t < 32) {
    a[t] = x[t];
    __syncthreads();
    b[t] = a[t] + a[31 - t];
  }
  __syncthreads();
  y[t] = b[t / 2];
}

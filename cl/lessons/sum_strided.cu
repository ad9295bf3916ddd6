// launch: sum<<<1, 256>>>(x = fill(256, 1), sums = zeros(1))
__global__ void sum(int* x, int* sums) {
  __shared__ int s[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  s[t] = x[i];
  for (int d = 1; d < 256; d *= 2) {
    __syncthreads();
    int k = 2 * d * t;
    if (k < 256)
      s[k] += s[k + d]; // @add
  }
  if (t == 0) sums[blockIdx.x] = s[0];
}

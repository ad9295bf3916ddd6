// launch: sum<<<1, 256>>>(x = fill(256, 1), sums = zeros(1))
__global__ void sum(int* x, int* sums) {
  __shared__ int s[8];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = x[i];
  for (int d = 16; d > 0; d /= 2)
    v += __shfl_xor_sync(~0u, v, d); // @add
  if (t % 32 == 0) s[t / 32] = v;
  __syncthreads();
  if (t == 0) sums[blockIdx.x] = s[0] + s[1] + s[2] + s[3] + s[4] + s[5] + s[6] + s[7];
}

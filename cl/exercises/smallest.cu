// launch: smallest<<<2, 256>>>(x = random(512, 1, 100000), out = zeros(2))
__global__ void smallest(int* x, int* out) {
  __shared__ int s[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  s[t] = x[i];
  for (int d = 1; d < 256; d *= 2) {
    __syncthreads();
    if (t % (2 * d) == 0) s[t] = min(s[t], s[t + d]);
  }
  if (t == 0) out[blockIdx.x] = s[0];
}

// launch: scan<<<1, 256>>>(x = random(256, 0, 100), y = zeros(256))
__global__ void scan(int* x, int* y) {
  int t = threadIdx.x;
  __shared__ int s[256];
  s[t] = x[t];
  for (int d = 1; d < 256; d *= 2) {
    __syncthreads();
    int left = t >= d ? s[t - d] : 0;
    __syncthreads();
    s[t] += left;
  }
  y[t] = s[t];
}

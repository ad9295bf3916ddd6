// launch: warp_sum<<<1, 32>>>(x = fill(32, 1), sum = zeros(1))
__global__ void warp_sum(int* x, int* sum) {
  __shared__ volatile int s[32];
  int t = threadIdx.x;
  s[t] = x[t];
  __syncwarp();
  for (int d = 16; d; d /= 2)
    if (t < d) s[t] += s[t + d]; // @add
  if (t == 0) *sum = s[0];
}

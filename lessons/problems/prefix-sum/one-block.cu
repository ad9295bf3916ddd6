// let: n = 6, x = random(n, 0, 10), y = zeros(n)
// launch: prefix_sum<<<1, 1024>>>(x, y, n)
__device__ int warp_scan(int v) {
  for (int d = 1; d < 32; d *= 2) {
    int left = __shfl_up_sync(~0u, v, d);
    if (threadIdx.x % 32 >= d) v += left;
  }
  return v;
}
// The sum of `v` over this thread and those before it in the block.
__device__ int block_scan(int v) {
  __shared__ int totals[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  v = warp_scan(v);
  if (lane == 31) totals[warp] = v;
  __syncthreads();
  int before = __shfl_sync(~0u, warp_scan(lane < warp ? totals[lane] : 0), 31);
  __syncthreads();
  return before + v;
}
__global__ void prefix_sum(const int* x, int* y, int n) {
  __shared__ int carry;
  int before = 0;
  for (int base = 0; base < n; base += 1024) {
    int i = base + threadIdx.x;
    int sum = before + block_scan(i < n ? x[i] : 0);
    if (i < n) y[i] = sum;
    if (threadIdx.x == 1023) carry = sum;
    __syncthreads();
    before = carry;
  }
}

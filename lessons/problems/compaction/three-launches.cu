// let: n = 6, x = random(n, -9, 9), y = zeros(n), count = fill(1, -1)
// let: blocks = (n + 1023) / 1024, parts = zeros(blocks)
// launch: add_block<<<blocks, 256>>>(x, parts, n)
// launch: scan_parts<<<1, 1024>>>(parts, blocks)
// launch: compaction<<<blocks, 1024>>>(parts, x, y, count, n)
__device__ int warp_scan(int v) {
  for (int d = 1; d < 32; d *= 2) {
    int left = __shfl_up_sync(~0u, v, d);
    if (threadIdx.x % 32 >= d) v += left;
  }
  return v;
}
// The sum of `v` over this thread and those before it in the block. A second call would need a barrier first.
__device__ int block_scan(int v) {
  __shared__ int totals[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  v = warp_scan(v);
  if (lane == 31) totals[warp] = v;
  __syncthreads();
  int before = __shfl_sync(~0u, warp_scan(lane < warp ? totals[lane] : 0), 31);
  return before + v;
}
__global__ void add_block(const int* x, int* parts, int n) {
  int sum = 0;
  #pragma unroll
  for (int j = 0; j < 4; j++) {
    int i = 1024 * blockIdx.x + 256 * j + threadIdx.x;
    if (i < n) sum += x[i] > 0;
  }
  sum = block_scan(sum);
  if (threadIdx.x == 255) parts[blockIdx.x] = sum;
}
__global__ void scan_parts(int* parts, int blocks) {
  int t = threadIdx.x;
  int own = t < blocks ? parts[t] : 0;
  int sum = block_scan(own);
  if (t < blocks) parts[t] = sum - own;
}
__global__ void compaction(const int* parts, const int* x, int* y, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = parts[blockIdx.x] + block_scan(i < n ? x[i] > 0 : 0);
  if (i < n && x[i] > 0) y[sum - 1] = x[i];
  if (i == n - 1) *count = sum;
}

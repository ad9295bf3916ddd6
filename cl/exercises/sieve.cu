// let: blocks = 5, x = random((blocks, 32), -50, 50), counts = zeros(blocks), y = zeros((blocks, 32))
// launch: count<<<blocks, 32>>>(x, counts)
// launch: scan_counts<<<1, blocks>>>(counts)
// launch: scatter<<<blocks, 32>>>(x, counts, y)
__global__ void count(const int* x, int* counts) {
  unsigned kept = __ballot_sync(~0u, x[blockIdx.x * blockDim.x + threadIdx.x] > 0);
  if (threadIdx.x == 0) counts[blockIdx.x] = __popc(kept);
}

__global__ void scan_counts(int* counts) {
}

__global__ void scatter(const int* x, const int* counts, int* y) {
  int t = threadIdx.x, v = x[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned kept = __ballot_sync(~0u, v > 0);
  int place = __popc(kept & ((1u << t) - 1));
  if (v > 0) y[place] = v;
}

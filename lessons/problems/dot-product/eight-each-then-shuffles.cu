// let: n = 3, a = random(n, 1, 3), b = random(n, 1, 3), total = zeros(1)
// launch: dot_product<<<(n + 2047) / 2048, 256>>>(a, b, total, n)
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void dot_product(
    const float* a, const float* b, float* total, int n) {
  __shared__ float part[8];
  int t = threadIdx.x, lane = t % 32;
  float sum = 0;
  #pragma unroll
  for (int j = 0; j < 8; j++) {
    int i = 2048 * blockIdx.x + 256 * j + t;
    if (i < n) sum += a[i] * b[i];
  }
  sum = warp_sum(sum);
  if (lane == 0) part[t / 32] = sum;
  __syncthreads();
  if (t >= 32) return;
  sum = warp_sum(lane < 8 ? part[lane] : 0);
  if (lane == 0) atomicAdd(total, sum);
}

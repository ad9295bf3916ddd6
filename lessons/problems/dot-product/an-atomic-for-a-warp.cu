// let: n = 3, a = random(n, 1, 3), b = random(n, 1, 3), total = zeros(1)
// launch: dot_product<<<(n + 255) / 256, 256>>>(a, b, total, n)
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void dot_product(
    const float* a, const float* b, float* total, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = warp_sum(i < n ? a[i] * b[i] : 0);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

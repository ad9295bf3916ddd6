// let: n = 3, a = random(n, 1, 3), b = random(n, 1, 3), total = zeros(1)
// launch: dot_product<<<(n + 255) / 256, 256>>>(a, b, total, n)
__global__ void dot_product(
    const float* a, const float* b, float* total, int n) {
  __shared__ float part[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  part[t] = i < n ? a[i] * b[i] : 0;
  for (int d = 128; d > 0; d /= 2) {
    __syncthreads();
    if (t < d) part[t] += part[t + d];
  }
  if (t == 0) atomicAdd(total, part[0]);
}

// let: n = 2, x = random(n, -2, 2), y = random(n, -2, 2)
// let: mass = random(n, 1, 2), ax = zeros(n), ay = zeros(n)
// launch: n_body<<<(n + 3) / 4, (32, 4)>>>(x, y, mass, ax, ay, n)
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void n_body(
    const float* x, const float* y, const float* mass, float* ax,
    float* ay, int n) {
  int i = 4 * blockIdx.x + threadIdx.y;
  if (i >= n) return;
  float own_x = x[i], own_y = y[i], sum_x = 0, sum_y = 0;
  for (int j = threadIdx.x; j < n; j += 32) {
    float dx = x[j] - own_x, dy = y[j] - own_y;
    float inverse = rsqrtf(dx * dx + dy * dy + 0.01f);
    float pull = mass[j] * inverse * inverse * inverse;
    sum_x += pull * dx;
    sum_y += pull * dy;
  }
  sum_x = warp_sum(sum_x);
  sum_y = warp_sum(sum_y);
  if (threadIdx.x == 0) {
    ax[i] = sum_x;
    ay[i] = sum_y;
  }
}

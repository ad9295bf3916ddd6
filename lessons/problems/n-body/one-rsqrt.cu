// let: n = 2, x = random(n, -2, 2), y = random(n, -2, 2)
// let: mass = random(n, 1, 2), ax = zeros(n), ay = zeros(n)
// launch: n_body<<<(n + 63) / 64, 64>>>(x, y, mass, ax, ay, n)
__global__ void n_body(
    const float* x, const float* y, const float* mass, float* ax,
    float* ay, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float own_x = x[i], own_y = y[i], sum_x = 0, sum_y = 0;
  for (int j = 0; j < n; j++) {
    float dx = x[j] - own_x, dy = y[j] - own_y;
    float inverse = rsqrtf(dx * dx + dy * dy + 0.01f);
    float pull = mass[j] * inverse * inverse * inverse;
    sum_x += pull * dx;
    sum_y += pull * dy;
  }
  ax[i] = sum_x;
  ay[i] = sum_y;
}

// let: n = 1000, x = random(n, -4, 4), y = fill(n, -1)
// launch: scale<<<(n + 255) / 256, 256>>>(x, y, n)
kernel void scale(global const float* x, global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = fmax(3 * x[i] + 2, 0.0f);
}

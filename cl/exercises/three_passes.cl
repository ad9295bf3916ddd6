// let: n = 1000, x = random(n, -4, 4), y = fill(n, -1)
// launch: scale<<<(n + 255) / 256, 256>>>(x, y, n)
// launch: shift<<<(n + 255) / 256, 256>>>(y, n)
// launch: clip<<<(n + 255) / 256, 256>>>(y, n)
kernel void scale(global const float* x, global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = 3 * x[i];
}

kernel void shift(global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] += 2;
}

kernel void clip(global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = fmax(y[i], 0.0f);
}

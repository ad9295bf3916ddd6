// launch: triple<<<1, 1>>>(n = 1000, x = random(1000, 1, 100), y = zeros(1000))
kernel void triple(int n, global int* x, global int* y) {
  for (int i = 0; i < n; i++) y[i] = 3 * x[i];
}

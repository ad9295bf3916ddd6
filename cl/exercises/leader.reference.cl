// launch: leader<<<1, 1>>>(x = random(32, 1, 1000), y = zeros(64))
kernel void leader(global int* x, global int* y) {
  for (int t = 0; t < 64; t++) y[t] = x[t / 2] + x[31 - t / 2];
}

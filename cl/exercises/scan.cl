// launch: scan<<<1, 256>>>(x = random(256, 0, 100), y = zeros(256))
kernel void scan(global int* x, global int* y) {
  int t = get_local_id(0);
  int sum = 0;
  for (int k = 0; k <= t; k++) sum += x[k];
  y[t] = sum;
}

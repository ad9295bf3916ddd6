// launch: eight_each<<<1, 128>>>(x = random(1024, 1, 1000), y = zeros(1024))
kernel void eight_each(global int* x, global int* y) {
  int t = get_local_id(0);
  for (int k = 0; k < 8; k++) {
    int i = 8 * t + k;
    y[i] = 2 * x[i] + 1;
  }
}

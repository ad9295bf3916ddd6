// launch: triple<<<4, 256>>>(n = 1000, x = random(1000, 1, 100), y = zeros(1000))
kernel void triple(int n, global int* x, global int* y) {
  int i = get_local_id(0);
  y[i] = 3 * x[i];
}

// launch: daxpy<<<4, 256>>>(n = 1000, a = 2.0, x = iota(1000), y = fill(1000, 1))
kernel void daxpy(int n, double a,
    global double* x, global double* y) {
  int block = get_group_id(0);
  int size = get_local_size(0);
  int thread = get_local_id(0);
  int i = block * size + thread; // @index
  if (i < n) // @guard
    y[i] = a * x[i] + y[i]; // @work
}

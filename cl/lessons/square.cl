// launch: square<<<1, 256>>>(x = iota(256))
kernel void square(global int* x) {
  int i = get_global_linear_id();
  int v = x[i]; // @load
  v = v * v; // @multiply
  x[i] = v; // @store
}

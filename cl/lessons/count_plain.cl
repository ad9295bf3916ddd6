// launch: histogram<<<1, 32>>>(x = iota(32), count = zeros(4))
kernel void histogram(global const int* x, global int* count) {
  int i = get_global_id(0);
  int bin = x[i] % 4;
  int old = count[bin]; // @load
  count[bin] = old + 1; // @store
}

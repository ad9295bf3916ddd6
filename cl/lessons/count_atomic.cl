// launch: histogram<<<1, 32>>>(x = iota(32), count = zeros(4), n = 32, bins = 4)
kernel void histogram(global const int* x, global int* count,
    int n, int bins) {
  int first = get_global_id(0);
  for (int i = first; i < n; i += get_global_size(0))
    atomic_add(&count[x[i] % bins], 1); // @add
}

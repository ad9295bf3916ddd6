// launch: swap<<<1, 32>>>(x = iota(32), d = 1)
kernel void swap(global int* x, int d) {
  int t = get_local_id(0);
  int v = 10 * x[t];
  v = sub_group_shuffle_xor(v, d); // @shuffle
  x[t] = v; // @store
}

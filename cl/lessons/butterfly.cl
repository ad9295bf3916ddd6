// launch: butterfly<<<1, 32>>>(x = fill(32, 1))
kernel void butterfly(global int* x) {
  int t = get_local_id(0), v = x[t];
  for (int d = 1; d < 32; d *= 2)
    v += sub_group_shuffle_xor(v, d); // @add
  x[t] = v; // @store
}

// launch: doubling<<<1, 32>>>(x = fill(32, 1))
kernel void doubling(global int* x) {
  int t = get_local_id(0), v = x[t];
  for (int d = 1; d < 32; d *= 2) {
    int left = sub_group_shuffle_up(v, d); // @shuffle
    if (t >= d) v += left; // @add
  }
  x[t] = v; // @store
}

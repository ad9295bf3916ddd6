// launch: keep_odd<<<1, 8>>>(x = [3, 1, 4, 7, 5, 2, 9, 6], y = zeros(8))
kernel void keep_odd(global const int* x, global int* y) {
  int t = get_local_id(0), v = x[t];
  uint kept = sub_group_ballot(v % 2).x;
  int place = popcount(kept & ((1u << t) - 1)); // @place
  if (v % 2) // @store
    y[place] = v;
}

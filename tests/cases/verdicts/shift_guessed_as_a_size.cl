kernel void gather(global int* sums, int k) {
  int half_way = 1 << (k - 1);
  int mine = get_global_id(0) << k;
  sums[mine] += sums[mine + half_way];
}

kernel void fold(global int* sums, int offset, int count) {
  int me = get_global_id(0);
  if (me < count && me % (2 * offset) == 0 && me + offset < count) sums[me] += sums[me + offset];
}

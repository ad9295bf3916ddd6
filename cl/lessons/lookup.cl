// launch: lookup<<<1, 8>>>(order = [989, 243, 819, 5, 6, 7, 8, 9], x = iota(1024))
kernel void lookup(global int* order, global int* x) {
  int slot = get_global_id(0);
  int i = order[slot];
  x[i] *= 2; // @work
}

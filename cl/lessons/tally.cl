// launch: tally<<<8, 32>>>(x = iota(256), total = zeros(1))
kernel void tally(global int* x, global int* total) {
  int i = get_global_id(0);
  atomic_add(total, x[i]); // @add
}

// launch: add_up<<<4, 64>>>(x = random(256, 1, 100), total = zeros(1))
// launch: finish<<<4, 64>>>(x = x, total = total)
kernel void add_up(global int* x, global int* total) {
  int i = get_global_id(0);
  atomic_add(total, x[i]);
}

kernel void finish(global int* x, global int* total) {
  int i = get_global_id(0);
  x[i] = *total - x[i];
}

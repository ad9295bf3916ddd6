// launch: scan<<<BLOCKS, WIDTH>>>(x = fill((BLOCKS, WIDTH), 1), totals = zeros(BLOCKS))
// launch: scan<<<1, BLOCKS>>>(x = totals, totals = zeros(1) as whole)
// launch: add_back<<<BLOCKS, WIDTH>>>(x = x, totals = totals)
#ifndef BLOCKS
#define BLOCKS 4
#endif
#ifndef WIDTH
#define WIDTH 8
#endif
kernel void scan(global int* x, global int* totals) {
  local int s[WIDTH];
  int t = get_local_id(0), i = get_global_id(0);
  int sum = x[i];
  for (int d = 1; d < get_local_size(0); d *= 2) {
    s[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t >= d) sum += s[t - d]; // @add
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  x[i] = sum;
  if (t == get_local_size(0) - 1) totals[get_group_id(0)] = sum;
}

kernel void add_back(global int* x, global const int* totals) {
  int b = get_group_id(0), i = get_global_id(0);
  int before = b > 0 ? totals[b - 1] : 0; // @back
  x[i] += before;
}

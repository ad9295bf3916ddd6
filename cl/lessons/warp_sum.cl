// launch: warp_sum<<<1, 32>>>(x = fill(32, 1), sum = zeros(1))
kernel void warp_sum(global int* x, global int* sum) {
  local volatile int s[32];
  int t = get_local_id(0);
  s[t] = x[t];
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  for (int d = 16; d; d /= 2)
    if (t < d) s[t] += s[t + d]; // @add
  if (t == 0) *sum = s[0];
}

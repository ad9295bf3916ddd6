// launch: window<<<1, 32>>>(x = random(32, 1, 1000))
kernel void window(global int* x) {
  local int s[32];
  int t = get_local_id(0);
  s[t] = x[t];
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  int best = max(s[t], s[(t + 1) % 32]);
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  s[t] = best;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  x[t] = max(s[t], s[(t + 2) % 32]);
}

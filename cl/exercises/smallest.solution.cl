// launch: smallest<<<2, 256>>>(x = random(512, 1, 100000), out = zeros(2))
kernel void smallest(global int* x, global int* out) {
  local int s[256];
  int t = get_local_id(0), i = get_global_id(0);
  s[t] = x[i];
  for (int d = 128; d > 0; d /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < d) s[t] = min(s[t], s[t + d]);
  }
  if (t == 0) out[get_group_id(0)] = s[0];
}

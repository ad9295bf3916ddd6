// launch: sum<<<1, 256>>>(x = fill(256, 1), sums = zeros(1))
kernel void sum(global int* x, global int* sums) {
  local int s[256];
  int t = get_local_id(0), i = get_global_id(0);
  s[t] = x[i];
  for (int d = 1; d < 256; d *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int k = 2 * d * t;
    if (k < 256)
      s[k] += s[k + d]; // @add
  }
  if (t == 0) sums[get_group_id(0)] = s[0];
}

// launch: sum<<<1, 256>>>(x = fill(256, 1), sums = zeros(1))
kernel void sum(global int* x, global int* sums) {
  local int s[8];
  int t = get_local_id(0), i = get_global_id(0);
  int v = x[i];
  for (int d = 16; d > 0; d /= 2)
    v += sub_group_shuffle_xor(v, d); // @add
  if (t % 32 == 0) s[t / 32] = v;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t == 0) sums[get_group_id(0)] = s[0] + s[1] + s[2] + s[3] + s[4] + s[5] + s[6] + s[7];
}

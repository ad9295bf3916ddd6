// launch: warp_max<<<1, 64>>>(x = random(64, 1, 1000), y = zeros(64))
kernel void warp_max(global int* x, global int* y) {
  int t = get_local_id(0);
  int v = x[t];
  local int s[64];
  s[t] = v;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 32; k++) v = max(v, s[t / 32 * 32 + k]);
  y[t] = v;
}

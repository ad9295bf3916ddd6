// launch: scan<<<1, 256>>>(x = random(256, 0, 100), y = zeros(256))
kernel void scan(global int* x, global int* y) {
  int t = get_local_id(0);
  local int s[256];
  s[t] = x[t];
  for (int d = 1; d < 256; d *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = t >= d ? s[t - d] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    s[t] += left;
  }
  y[t] = s[t];
}

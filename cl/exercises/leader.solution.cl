// launch: leader<<<1, 64>>>(x = random(32, 1, 1000), y = zeros(64))
kernel void leader(global int* x, global int* y) {
  local int a[32], b[32];
  int t = get_local_id(0);
  if (t < 32) {
    a[t] = x[t];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    b[t] = a[t] + a[31 - t];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  y[t] = b[t / 2];
}

// launch: banks<<<1, 32>>>(x = iota(32), stride = 1)
kernel void banks(global int* x, int stride) {
  local int s[1056];
  int t = get_local_id(0);
  s[t * stride] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  x[t] = s[t * stride]; // @load
}

// launch: early<<<1, 64>>>(x = iota(50), n = 50)
kernel void early(global int* x, int n) {
  int t = get_local_id(0);
  if (t >= n) return; // @return
  barrier(CLK_LOCAL_MEM_FENCE); // @barrier
  x[t] += 1;
}

// launch: mirror<<<1, 128>>>(x = iota(128))
kernel void mirror(global int* x) {
  local int tile[128];
  int t = get_local_id(0);
  tile[t] = x[t]; // @write
  barrier(CLK_LOCAL_MEM_FENCE); // @barrier
  x[t] = tile[127 - t]; // @read
}

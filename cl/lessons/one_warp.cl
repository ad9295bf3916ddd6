// launch: one_warp<<<1, 32>>>(x = iota(32))
kernel void one_warp(global int* x) {
  local int tile[32];
  int t = get_local_id(0);
  tile[t] = x[t]; // @write
  sub_group_barrier(CLK_LOCAL_MEM_FENCE); // @sync
  x[t] = tile[t ^ 1]; // @read
}

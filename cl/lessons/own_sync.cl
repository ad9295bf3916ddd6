// launch: own_sync<<<1, 64>>>(seen = fill(64, -1))
kernel void own_sync(global int* seen) {
  local int ready;
  int t = get_local_id(0);
  if (t < 32) { // @split
    sub_group_barrier(CLK_LOCAL_MEM_FENCE); // @own
    if (t == 0) ready = 1;
  }
  barrier(CLK_LOCAL_MEM_FENCE); // @later
  if (t >= 32) seen[t] = ready; // @read
}

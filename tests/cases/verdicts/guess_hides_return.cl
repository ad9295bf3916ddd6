kernel void stage(global const int* in, global int* out, int n) {
  local int tile[64];
  int i = get_global_id(0), t = get_local_id(0);
  if (i >= n) return;
  tile[t] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[t] - tile[0];
}

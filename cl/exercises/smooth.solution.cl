// launch: smooth<<<1, 128>>>(x = random(128, 0, 1000))
kernel void smooth(global int* x) {
  local int tile[128];
  int t = get_local_id(0);
  tile[t] = x[t];
  for (int round = 0; round < 3; round++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = tile[(t + 127) % 128];
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[t] += left;
  }
  x[t] = tile[t];
}

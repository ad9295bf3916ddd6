// launch: flip<<<1, (32, 4)>>>(in = random(1024, 1, 1000), out = zeros(1024))
kernel void flip(global int* in, global int* out) {
  local int tile[32][33];
  int x = get_local_id(0);
  for (int y = get_local_id(1); y < 32; y += 4) tile[y][x] = in[y * 32 + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int y = get_local_id(1); y < 32; y += 4) out[y * 32 + x] = tile[x][y];
}

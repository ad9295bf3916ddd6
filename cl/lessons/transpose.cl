// launch: transpose<<<1, (32, 32)>>>(in = iota(1024), out = zeros(1024), n = 32)
#ifndef WIDTH
#define WIDTH 32
#endif
kernel void transpose(global float* in, global float* out, int n) {
  local float tile[32][WIDTH];
  int x = get_local_id(0), y = get_local_id(1);
  int left = 32 * get_group_id(0), top = 32 * get_group_id(1);
  tile[y][x] = in[(top + y) * n + left + x]; // @row
  barrier(CLK_LOCAL_MEM_FENCE);
  float v = tile[x][y]; // @column
  out[(left + y) * n + top + x] = v;
}

// launch: box<<<(2, 2), (16, 16)>>>(in = random((36, 36), 0, 100), out = zeros((32, 32)))
kernel void box(global const int* in, global int* out) {
  local int tile[20][20];
  int x = get_local_id(0), y = get_local_id(1);
  int left = 16 * get_group_id(0), top = 16 * get_group_id(1);
  for (int i = 16 * y + x; i < 400; i += 256)
    tile[i / 20][i % 20] = in[(top + i / 20) * 36 + left + i % 20];
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = 0;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++)
      sum += tile[y + dy][x + dx];
  out[(top + y) * 32 + left + x] = sum;
}

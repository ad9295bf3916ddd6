// launch: blur<<<(4, 2), (8, 8)>>>(in = random((18, 34), 100, 200), out = zeros((16, 32)), width = 32)
constant float weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
kernel void blur(global const float* in, global float* out, int width) {
  local float tile[10][10];
  int x = get_local_id(0), y = get_local_id(1);
  int left = 8 * get_group_id(0), top = 8 * get_group_id(1);
  for (int i = 8 * y + x; i < 100; i += 64) {
    int v = i / 10, u = i % 10;
    tile[v][u] = in[(top + v) * (width + 2) + left + u]; // @load
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int dy = 0; dy < 3; dy++)
    for (int dx = 0; dx < 3; dx++)
      sum += weight[dy][dx] * tile[y + dy][x + dx];
  out[(top + y) * width + left + x] = sum / 16;
}

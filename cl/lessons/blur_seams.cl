// launch: blur<<<(4, 2), (8, 8)>>>(in = random((18, 34), 100, 200), out = zeros((16, 32)), width = 32)
constant float weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
kernel void blur(global const float* in, global float* out, int width) {
  local float tile[8][8];
  int x = get_local_id(0), y = get_local_id(1);
  int col = 8 * get_group_id(0) + x, row = 8 * get_group_id(1) + y;
  tile[y][x] = in[(row + 1) * (width + 2) + col + 1]; // @load
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int v = max(y - 1, 0); v <= min(y + 1, 7); v++)
    for (int u = max(x - 1, 0); u <= min(x + 1, 7); u++)
      sum += weight[v - y + 1][u - x + 1] * tile[v][u];
  out[row * width + col] = sum / 16;
}

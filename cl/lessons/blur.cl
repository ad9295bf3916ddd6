// launch: blur<<<(4, 2), (8, 8)>>>(in = random((18, 34), 100, 200), out = zeros((16, 32)), width = 32)
constant float weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
kernel void blur(global const float* in, global float* out, int width) {
  int col = get_global_id(0);
  int row = get_global_id(1);
  float sum = 0;
  for (int dy = 0; dy < 3; dy++)
    for (int dx = 0; dx < 3; dx++)
      sum += weight[dy][dx] * in[(row + dy) * (width + 2) + col + dx]; // @load
  out[row * width + col] = sum / 16;
}

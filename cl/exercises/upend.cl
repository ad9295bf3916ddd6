// let: height = 20, width = 40
// let: in = random((height, width), 1, 256), out = zeros((height, width))
// launch: upend<<<((height + 15) / 16, (width + 7) / 8), (16, 8)>>>(in, out, height, width)
kernel void upend(global const int* in, global int* out, int height, int width) {
  int row = get_global_id(0);
  int col = get_global_id(1);
  if (row < height && col < width)
    out[(height - 1 - row) * width + col] = in[row * width + col];
}

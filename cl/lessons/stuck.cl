// launch: stuck<<<1, 1>>>(h = fill(1, 2040), y = zeros(1))
kernel void stuck(global half* h, global float* y) {
  for (int i = 0; i < 16; i++) {
    float more = vload_half(0, h) + 1;
    vstore_half(more, 0, h);
  }
  y[0] = vload_half(0, h);
}

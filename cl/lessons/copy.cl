// launch: copy<<<1, 32>>>(x = iota(1100), y = zeros(32), stride = 1, offset = 0)
kernel void copy(global float* x, global float* y,
    int stride, int offset) {
  int i = get_global_id(0);
  float v = x[i * stride + offset]; // @load
  y[i] = v;
}

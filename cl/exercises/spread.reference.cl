kernel void spread(global const float* x, global float* variance) {
  int t = get_global_id(0);
  double sum = 0, squares = 0;
  for (int i = 0; i < 16; i++) {
    double reading = x[i * 64 + t];
    sum += reading;
    squares += reading * reading;
  }
  variance[t] = squares / 16 - sum * sum / 256;
}

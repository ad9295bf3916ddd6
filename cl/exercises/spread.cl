// launch: spread<<<2, 32>>>(x = random((16, 64), 9998, 10002), variance = zeros(64))
kernel void spread(global const float* x, global float* variance) {
  int t = get_global_id(0);
  float sum = 0, squares = 0;
  for (int i = 0; i < 16; i++) {
    float reading = x[i * 64 + t];
    sum += reading;
    squares += reading * reading;
  }
  float mean = sum / 16;
  variance[t] = squares / 16 - mean * mean;
}

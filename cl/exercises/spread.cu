// launch: spread<<<2, 32>>>(x = random((16, 64), 9998, 10002), variance = zeros(64))
__global__ void spread(const float* x, float* variance) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0, squares = 0;
  for (int i = 0; i < 16; i++) {
    float reading = x[i * 64 + t];
    sum += reading;
    squares += reading * reading;
  }
  float mean = sum / 16;
  variance[t] = squares / 16 - mean * mean;
}

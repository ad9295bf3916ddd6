// launch: stuck<<<1, 1>>>(h = fill(1, 2040), y = zeros(1))
__global__ void stuck(half* h, float* y) {
  for (int i = 0; i < 16; i++) {
    float more = __half2float(h[0]) + 1;
    h[0] = __float2half(more);
  }
  y[0] = __half2float(h[0]);
}

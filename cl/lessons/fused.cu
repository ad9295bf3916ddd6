// launch: fused<<<1, 1>>>(a = 4097, b = 4097, c = 16785408, y = zeros(3))
__global__ void fused(float a, float b, float c, volatile float* y) {
  y[0] = a * a;
  y[0] = y[0] - c;
  y[1] = fmaf(a, a, -c);
  y[2] = b * b - c;
}

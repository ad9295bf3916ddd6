// launch: fused<<<1, 1>>>(a = 4097, b = 4097, c = 16785408, y = zeros(3))
kernel void fused(float a, float b, float c, volatile global float* y) {
  y[0] = a * a;
  y[0] = y[0] - c;
  y[1] = fma(a, a, -c);
  y[2] = b * b - c;
}

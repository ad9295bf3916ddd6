// launch: order<<<1, 1>>>(big = 100000000, one = 1, y = zeros(2))
__global__ void order(float big, float one, float* y) {
  y[0] = (big + one) - big;
  y[1] = (big - big) + one;
}

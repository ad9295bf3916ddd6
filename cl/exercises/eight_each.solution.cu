// launch: eight_each<<<1, 128>>>(x = random(1024, 1, 1000), y = zeros(1024))
__global__ void eight_each(int* x, int* y) {
  int t = threadIdx.x;
  for (int k = 0; k < 8; k++) {
    int i = 128 * k + t;
    y[i] = 2 * x[i] + 1;
  }
}

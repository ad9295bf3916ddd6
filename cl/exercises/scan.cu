// launch: scan<<<1, 256>>>(x = random(256, 0, 100), y = zeros(256))
__global__ void scan(int* x, int* y) {
  int t = threadIdx.x;
  int sum = 0;
  for (int k = 0; k <= t; k++) sum += x[k];
  y[t] = sum;
}

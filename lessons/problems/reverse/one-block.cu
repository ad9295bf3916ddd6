// let: n = 5, x = random(n, 0, 100)
// launch: reverse<<<1, 1024>>>(x, n)
__global__ void reverse(int* x, int n) {
  for (int i = threadIdx.x; i < n / 2; i += blockDim.x) {
    int left = x[i];
    x[i] = x[n - 1 - i];
    x[n - 1 - i] = left;
  }
}

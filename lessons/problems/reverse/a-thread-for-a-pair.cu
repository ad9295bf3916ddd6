// let: n = 5, x = random(n, 0, 100)
// launch: reverse<<<n / 512 + 1, 256>>>(x, n)
__global__ void reverse(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n / 2) {
    int left = x[i];
    x[i] = x[n - 1 - i];
    x[n - 1 - i] = left;
  }
}

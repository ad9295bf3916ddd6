// let: n = 5, x = random(n, 0, 100)
// launch: reverse<<<n / 2048 + 1, 256>>>(x, n)
__global__ void reverse(int* x, int n) {
  int first = blockIdx.x * 1024 + threadIdx.x;
  int left[4], right[4];
  #pragma unroll
  for (int k = 0; k < 4; k++) {
    int i = min(first + 256 * k, n - 1);
    left[k] = i < n / 2 ? x[i] : 0;
    right[k] = i < n / 2 ? x[n - 1 - i] : 0;
  }
  #pragma unroll
  for (int k = 0; k < 4; k++) {
    int i = first + 256 * k;
    if (i < n / 2) {
      x[i] = right[k];
      x[n - 1 - i] = left[k];
    }
  }
}

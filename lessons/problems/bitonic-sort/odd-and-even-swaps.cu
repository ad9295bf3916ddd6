// let: h = 2, w = 5, x = random((h, w), -50, 50)
// launch: bitonic_sort<<<h, 256>>>(x, h, w)
__global__ void bitonic_sort(int* x, int h, int w) {
  __shared__ int s[512];
  x += blockIdx.x * w;
  for (int i = threadIdx.x; i < w; i += 256) s[i] = x[i];
  __syncthreads();
  for (int round = 0; round < w; round++) {
    int i = 2 * threadIdx.x + round % 2;
    if (i + 1 < w) {
      int a = s[i], b = s[i + 1];
      s[i] = min(a, b);
      s[i + 1] = max(a, b);
    }
    __syncthreads();
  }
  for (int i = threadIdx.x; i < w; i += 256) x[i] = s[i];
}

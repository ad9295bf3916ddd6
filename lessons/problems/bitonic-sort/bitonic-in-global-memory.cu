// let: h = 2, w = 5, x = random((h, w), -50, 50)
// launch: bitonic_sort<<<h, 256>>>(x, h, w)
__global__ void bitonic_sort(int* x, int h, int w) {
  x += blockIdx.x * w;
  // Each merge starts with a mirror, so that every pair is ordered upwards and no padding is needed.
  for (int size = 2; size < 2 * w; size *= 2)
    for (int gap = size / 2; gap > 0; gap /= 2) {
      int i = threadIdx.x / gap * 2 * gap + threadIdx.x % gap;
      int j = gap == size / 2 ? i ^ (size - 1) : i + gap;
      if (j < w) {
        int a = x[i], b = x[j];
        x[i] = min(a, b);
        x[j] = max(a, b);
      }
      __syncthreads();
    }
}

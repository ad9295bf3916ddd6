// let: h = 2, w = 5, x = random((h, w), -50, 50)
// launch: bitonic_sort<<<h, 512>>>(x, h, w)
__global__ void bitonic_sort(int* x, int h, int w) {
  __shared__ int s[512];
  int i = threadIdx.x;
  int v = i < w ? x[blockIdx.x * w + i] : INT_MAX;
  #pragma unroll
  for (int size = 2; size <= 512; size *= 2)
    #pragma unroll
    for (int gap = size / 2; gap > 0; gap /= 2) {
      int other;
      if (gap < 32) {
        other = __shfl_xor_sync(~0u, v, gap);
      } else {
        s[i] = v;
        __syncthreads();
        other = s[i ^ gap];
        __syncthreads();
      }
      bool keeps_smaller = ((i & gap) == 0) == ((i & size) == 0);
      v = keeps_smaller ? min(v, other) : max(v, other);
    }
  if (i < w) x[blockIdx.x * w + i] = v;
}

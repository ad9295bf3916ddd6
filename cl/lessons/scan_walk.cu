// launch: scan<<<1, WIDTH>>>(x = fill((BLOCKS, WIDTH), 1))
#ifndef BLOCKS
#define BLOCKS 4
#endif
#ifndef WIDTH
#define WIDTH 8
#endif
__global__ void scan(int* x) {
  __shared__ int s[WIDTH];
  int t = threadIdx.x, before = 0;
  for (int i = t; i < BLOCKS * WIDTH; i += WIDTH) {
    s[t] = x[i];
    __syncthreads();
    for (int d = 1; d < WIDTH; d *= 2) {
      int left = t >= d ? s[t - d] : 0;
      __syncthreads();
      s[t] += left;
      __syncthreads();
    }
    x[i] = before + s[t];
    before += s[WIDTH - 1];
    __syncthreads();
  }
}

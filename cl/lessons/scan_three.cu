// launch: scan<<<BLOCKS, WIDTH>>>(x = fill((BLOCKS, WIDTH), 1), totals = zeros(BLOCKS))
// launch: scan<<<1, BLOCKS>>>(x = totals, totals = zeros(1) as whole)
// launch: add_back<<<BLOCKS, WIDTH>>>(x = x, totals = totals)
#ifndef BLOCKS
#define BLOCKS 4
#endif
#ifndef WIDTH
#define WIDTH 8
#endif
__global__ void scan(int* x, int* totals) {
  __shared__ int s[WIDTH];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = x[i];
  for (int d = 1; d < blockDim.x; d *= 2) {
    s[t] = sum;
    __syncthreads();
    if (t >= d) sum += s[t - d]; // @add
    __syncthreads();
  }
  x[i] = sum;
  if (t == blockDim.x - 1) totals[blockIdx.x] = sum;
}

__global__ void add_back(int* x, const int* totals) {
  int b = blockIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  int before = b > 0 ? totals[b - 1] : 0; // @back
  x[i] += before;
}

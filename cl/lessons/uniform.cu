// launch: uniform<<<1, 32>>>(x = iota(32), n = 20)
__global__ void uniform(int* x, int n) {
  int i = threadIdx.x;
  if (n > 0) // @same
    if (i < n) // @own
      x[i] = 0; // @work
}

// launch: nested<<<1, 32>>>(x = iota(32))
__global__ void nested(int* x) {
  int i = threadIdx.x;
  if (i % 2 == 0) { // @outer
    if (i % 4 == 0) x[i] += 1; // @inner
    else x[i] += 2; // @second
    x[i] *= 2; // @middle
  } else x[i] = 0; // @odd
  x[i] += 5; // @after
}

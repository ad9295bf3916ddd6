// launch: cases<<<1, 32>>>(x = iota(32))
__global__ void cases(int* x) {
  int i = threadIdx.x;
  switch (i % 3) { // @switch
    case 0: x[i] += 1; // @zero
    case 1: x[i] *= 2; break; // @one
    default: x[i] = 0;
  }
  x[i] += 5; // @after
}

// launch: leave<<<1, 32>>>(x = iota(32))
__global__ void leave(int* x) {
  int i = threadIdx.x;
  if (i % 8 >= 6) return; // @return
  for (int lap = 0; ; lap++)
    if (lap == i % 2) break; // @break
  x[i] += 5; // @after
}

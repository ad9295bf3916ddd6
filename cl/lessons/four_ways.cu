// launch: four_ways<<<1, 32>>>(x = iota(32), ways = 4)
__global__ void four_ways(int* x, int ways) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  switch (i % ways) { // @switch
    case 0: x[i] += 7; break;
    case 1: x[i] *= 3; break;
    case 2: x[i] -= 5; break;
    case 3: x[i] ^= 9; break;
  }
  x[i] += 1; // @after
}

#include <cstdio>
__global__ void answer(int* x) { x[threadIdx.x] = 42; }
int main() {
  int* x;
  cudaMallocManaged(&x, 32 * sizeof(int));
  answer<<<1, 32>>>(x);
  printf("%d\n", x[0]);  // read with no cudaDeviceSynchronize()
}

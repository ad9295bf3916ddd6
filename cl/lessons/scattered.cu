// launch: scattered<<<1, 32>>>(x = random(32, 0, 100))
__global__ void scattered(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (x[i] < 30) // @test
    x[i] *= 9; // @rare
  x[i] += 1; // @after
}

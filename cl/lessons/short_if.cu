// launch: short_if<<<1, 32>>>(x = iota(32))
__global__ void short_if(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = x[i];
  if (i % 2 == 0) // @test
    v *= 3;
  else
    v += 7;
  x[i] = v; // @after
}

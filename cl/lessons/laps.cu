// launch: laps<<<1, 32>>>(x = iota(32))
__global__ void laps(int* x) {
  int i = threadIdx.x;
  int left = i % 4;
  while (left-- > 0) // @test
    x[i] *= 2; // @body
  x[i] += 1; // @after
}

// launch: histogram<<<1, 32>>>(x = iota(32), count = zeros(4))
__global__ void histogram(const int* x, int* count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int bin = x[i] % 4;
  int old = count[bin]; // @load
  count[bin] = old + 1; // @store
}

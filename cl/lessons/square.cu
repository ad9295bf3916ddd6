// launch: square<<<1, 256>>>(x = iota(256))
__global__ void square(int* x) {
  int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  int v = x[i]; // @load
  v = v * v; // @multiply
  x[i] = v; // @store
}

// launch: histogram<<<1, 32>>>(x = iota(32), count = zeros(4), n = 32, bins = 4)
__global__ void histogram(const int* x, int* count,
    int n, int bins) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&count[x[i] % bins], 1); // @add
}

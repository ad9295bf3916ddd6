// launch: stream<<<16, 256>>>(x = iota(4096))
__global__ void stream(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = 3 * x[i] + 1;
}

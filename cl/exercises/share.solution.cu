// launch: add_up<<<4, 64>>>(x = random(256, 1, 100), total = zeros(1))
// launch: finish<<<4, 64>>>(x = x, total = total)
__global__ void add_up(int* x, int* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, x[i]);
}

__global__ void finish(int* x, int* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = *total - x[i];
}

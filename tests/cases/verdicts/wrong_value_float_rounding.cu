// launch: total<<<400, 256>>>(x = fill(102400, 0.1), sum = zeros(1))
__global__ void total(const float* x, float* sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(sum, x[i]);
}

// launch: copy<<<1, 32>>>(x = iota(1100), y = zeros(32), stride = 1, offset = 0)
__global__ void copy(float* x, float* y,
    int stride, int offset) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i * stride + offset]; // @load
  y[i] = v;
}

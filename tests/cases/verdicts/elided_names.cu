__global__ void scale(float* x) {
  int i = blockIdx.x * BLOCK_SIZE + threadIdx.x;
  if (i < n)
    x[i] *= factor;
}

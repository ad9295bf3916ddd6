__global__ void ones(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 1;
}
int main() {
  int n = 256;
  float* x;
  cudaMalloc(&x, n);
  ones<<<n / 64, 64>>>(x, n);
}

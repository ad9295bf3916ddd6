// launch: square<<<4, 64>>>(out = zeros(256), n = 256)
__global__ void square(int* out, int n) {
  int i = blockIdx.x + blockDim.x + threadIdx.x;
  if (i < n) out[i] = i * i + 1;
}

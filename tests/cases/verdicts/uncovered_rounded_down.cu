// launch: square<<<1000 / 256, 256>>>(out = zeros(1000), n = 1000)
__global__ void square(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i * i + 1;
}

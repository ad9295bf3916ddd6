// launch: square<<<1024 * 4 / 256, 256>>>(out = zeros(1024), n = 1024)
__global__ void square(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i * i + 1;
}

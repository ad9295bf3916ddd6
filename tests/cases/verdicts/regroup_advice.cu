// launch: work<<<2, 64>>>(x = random(128, 0, 2))
__global__ void work(int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = x[i];
  if (v) for (int k = 0; k < 100; k++) v = v * 3 + 1;
  x[i] = v;
}

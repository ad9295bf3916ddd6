// launch: busy<<<600, 1024>>>(x = zeros(614400), laps = 12)
__global__ void busy(int* x, int laps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < laps; j++) x[i] += j;
}

// launch: weigh<<<1, 32>>>(x = zeros(32), addresses = 1, laps = 4)
__constant__ float weight[64] = {1, 2, 3, 4, 5, 6, 7, 8};
__global__ void weigh(float* x, int addresses, int laps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, first = i % addresses;
  float sum = 0;
  for (int k = 0; k < laps; k++)
    sum += weight[first + k % 32]; // @load
  x[i] = sum;
}

// launch: laps_of_loads<<<1, 8>>>(x = iota(256))
__global__ void laps_of_loads(int* x) {
  int i = threadIdx.x, sum = 0;
  for (int lap = 0; lap < 2; lap++)
    sum = x[64 * lap + i] + 5 * (3 * sum + lap);
  x[i] = sum;
}

// launch: lay_out<<<ROWS / 64 + 1, 64>>>(start = zeros(ROWS + 64))
// launch: multiply<<<ROWS / 8, 256>>>(start = start, column = random(ENTRIES, 0, ROWS), value = fill(ENTRIES, 1), x = fill(ROWS, 1), y = zeros(ROWS))
#ifndef ROWS
#define ROWS 64
#endif
#ifndef LONGEST
#define LONGEST 40
#endif
#define ENTRIES (2 * ROWS + (ROWS + 1023) / 1024 * LONGEST)
// One row in 1,024 is long, and the others have 2 entries.
__global__ void lay_out(int* start) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  start[row] = 2 * row + (row + 1018) / 1024 * (LONGEST - 2);
}

__global__ void multiply(const int* start, const int* column,
    const float* value, const float* x, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  int lane = threadIdx.x % 32, end = start[row + 1];
  float sum = 0;
  for (int e = start[row] + lane; e < end; e += 32)
    sum += value[e] * x[column[e]]; // @add
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (lane == 0) y[row] = sum;
}

// let: rows = 2, columns = 3, entries = 5, longest = 3
// let: start = random(rows, 0, entries - longest + 1)
// let: length = random(rows, 0, longest + 1), y = fill(rows, -1)
// let: column = random(entries, 0, columns), x = random(columns, 1, 4)
// let: value = random(entries, 1, 4)
// launch: sparse_product<<<(rows + 7) / 8, 256>>>(start, length, column, value, x, y, rows)
__global__ void sparse_product(
    const int* start, const int* length, const int* column,
    const float* value, const float* x, float* y, int rows) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  int first = row < rows ? start[row] : 0, count = row < rows ? length[row] : 0;
  float sum = 0;
  for (int j = first + lane; j < first + count; j += 32) sum += value[j] * x[column[j]];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (lane == 0 && row < rows) y[row] = sum;
}

// let: rows = 2, columns = 3, entries = 5, longest = 3
// let: start = random(rows, 0, entries - longest + 1)
// let: length = random(rows, 0, longest + 1), y = fill(rows, -1)
// let: column = random(entries, 0, columns), x = random(columns, 1, 4)
// let: value = random(entries, 1, 4)
// launch: sparse_product<<<(rows + 255) / 256, 256>>>(start, length, column, value, x, y, rows)
__global__ void sparse_product(
    const int* start, const int* length, const int* column,
    const float* value, const float* x, float* y, int rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  float sum = 0;
  for (int j = start[i]; j < start[i] + length[i]; j++) sum += value[j] * x[column[j]];
  y[i] = sum;
}

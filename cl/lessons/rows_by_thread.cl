// launch: lay_out<<<ROWS / 64 + 1, 64>>>(start = zeros(ROWS + 64))
// launch: multiply<<<ROWS / 64, 64>>>(start = start, column = random(ENTRIES, 0, ROWS), value = fill(ENTRIES, 1), x = fill(ROWS, 1), y = zeros(ROWS))
#ifndef ROWS
#define ROWS 64
#endif
#ifndef LONGEST
#define LONGEST 40
#endif
#define ENTRIES (2 * ROWS + (ROWS + 1023) / 1024 * LONGEST)
// One row in 1,024 is long, and the others have 2 entries.
kernel void lay_out(global int* start) {
  int row = get_global_id(0);
  start[row] = 2 * row + (row + 1018) / 1024 * (LONGEST - 2);
}

kernel void multiply(global const int* start, global const int* column,
    global const float* value, global const float* x, global float* y) {
  int row = get_global_id(0);
  int end = start[row + 1];
  float sum = 0;
  for (int e = start[row]; e < end; e++)
    sum += value[e] * x[column[e]]; // @add
  y[row] = sum;
}

// let: start = [0, 3, 300, 301, 301, 420, 424, 990, 1000], value = random(1000, 1, 100000), largest = zeros(8)
// launch: row_max<<<1, 8>>>(start, value, largest)
kernel void row_max(global const int* start, global const int* value, global int* largest) {
  int row = get_local_id(0);
  int end = start[row + 1];
  int best = 0;
  for (int e = start[row]; e < end; e++) best = max(best, value[e]);
  largest[row] = best;
}

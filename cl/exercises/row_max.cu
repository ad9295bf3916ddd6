// let: start = [0, 3, 300, 301, 301, 420, 424, 990, 1000], value = random(1000, 1, 100000), largest = zeros(8)
// launch: row_max<<<1, 8>>>(start, value, largest)
__global__ void row_max(const int* start, const int* value, int* largest) {
  int row = threadIdx.x;
  int end = start[row + 1];
  int best = 0;
  for (int e = start[row]; e < end; e++) best = max(best, value[e]);
  largest[row] = best;
}

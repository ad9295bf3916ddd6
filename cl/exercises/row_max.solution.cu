// let: start = [0, 3, 300, 301, 301, 420, 424, 990, 1000], value = random(1000, 1, 100000), largest = zeros(8)
// launch: row_max<<<8, 32>>>(start, value, largest)
__global__ void row_max(const int* start, const int* value, int* largest) {
  int row = blockIdx.x, lane = threadIdx.x;
  int end = start[row + 1];
  int best = 0;
  for (int e = start[row] + lane; e < end; e += 32) best = max(best, value[e]);
  for (int d = 16; d; d /= 2) best = max(best, __shfl_xor_sync(~0u, best, d));
  if (lane == 0) largest[row] = best;
}

// let: start = [0, 3, 300, 301, 301, 420, 424, 990, 1000], value = random(1000, 1, 100000), largest = zeros(8)
// launch: row_max<<<8, 32>>>(start, value, largest)
kernel void row_max(global const int* start, global const int* value, global int* largest) {
  int row = get_group_id(0), lane = get_local_id(0);
  int end = start[row + 1];
  int best = 0;
  for (int e = start[row] + lane; e < end; e += 32) best = max(best, value[e]);
  for (int d = 16; d; d /= 2) best = max(best, sub_group_shuffle_xor(best, d));
  if (lane == 0) largest[row] = best;
}

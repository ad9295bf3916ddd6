// launch: sort<<<N / 256, 256>>>(sorted = 0, kind = random(N, 0, 10), ends = zeros(2), order = zeros(N))
// launch: work<<<N / 256, 256>>>(kind = kind, order = order, x = iota(N), laps = 100)
#ifndef N
#define N 256
#endif
kernel void sort(int sorted, global int* kind, global int* ends, global int* order) {
  int i = get_global_id(0), last = get_global_size(0) - 1;
  if (!sorted) order[i] = i;
  else if (kind[i] == 0) order[atomic_add(&ends[0], 1)] = i;
  else order[last - atomic_add(&ends[1], 1)] = i;
}
kernel void work(global int* kind, global int* order, global float* x, int laps) {
  int slot = get_global_id(0);
  int i = order[slot];
  float v = x[i];
  for (int left = kind[i] == 0 ? 100 * laps : laps; left > 0; left--) v = v * 0.999f + 1;
  x[i] = v;
}

// launch: sort<<<N / 256, 256>>>(sorted = 0, kind = random(N, 0, 10), ends = zeros(2), order = zeros(N))
// launch: work<<<N / 256, 256>>>(kind = kind, order = order, x = iota(N), laps = 100)
#ifndef N
#define N 256
#endif
__global__ void sort(int sorted, int* kind, int* ends, int* order) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, last = gridDim.x * blockDim.x - 1;
  if (!sorted) order[i] = i;
  else if (kind[i] == 0) order[atomicAdd(&ends[0], 1)] = i;
  else order[last - atomicAdd(&ends[1], 1)] = i;
}
__global__ void work(int* kind, int* order, float* x, int laps) {
  int slot = blockIdx.x * blockDim.x + threadIdx.x;
  int i = order[slot];
  float v = x[i];
  for (int left = kind[i] == 0 ? 100 * laps : laps; left > 0; left--) v = v * 0.999f + 1;
  x[i] = v;
}

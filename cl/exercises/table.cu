// launch: plan<<<1, 256>>>(heavy = random(256, 0, 8), ends = zeros(2), order = zeros(256))
// launch: work<<<1, 256>>>(heavy = heavy, order = order, x = random(256, 1, 1000))
__global__ void work(int* heavy, int* order, unsigned* x) {
  int i = order[threadIdx.x];
  unsigned v = x[i];
  for (int left = heavy[i] == 0 ? 100 : 1; left > 0; left--) v = v * 3 + 1;
  x[i] = v;
}

// Element i is heavy if heavy[i] is 0. `ends` holds two counters that start at 0.
__global__ void plan(int* heavy, int* ends, int* order) {
  int i = threadIdx.x;
  order[i] = i;
}

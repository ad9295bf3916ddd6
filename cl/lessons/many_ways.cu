// launch: many_ways<<<4, 256>>>(x = iota(1024), ways = 32, span = 1, laps = 100)
#define ARM(k) case k: for (int j = 0; j < laps; j++) v = v * (0.5f + (k) / 128.0f) + (k + 1); break;
#define FOUR(k) ARM(k) ARM(k + 1) ARM(k + 2) ARM(k + 3)
__global__ void many_ways(float* x, int ways, int span, int laps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  switch (i / span % ways) { FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28) }
  x[i] = v;
}

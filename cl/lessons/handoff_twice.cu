// launch: handoff<<<1, 64>>>(x = iota(64), y = zeros(64))
#define ARRIVE(id, n) asm volatile("bar.arrive %0, %1;" :: "r"(id), "r"(n) : "memory")
#define WAIT(id, n) asm volatile("bar.sync %0, %1;" :: "r"(id), "r"(n) : "memory")
__global__ void handoff(const int* x, int* y) {
  __shared__ int box[32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int batch = 0; batch < 2; batch++)
    if (warp == 0) {
      box[lane] = x[32 * batch + lane];
      ARRIVE(1 + batch, 64);
    } else {
      WAIT(1 + batch, 64);
      y[32 * batch + lane] = box[31 - lane];
    }
}

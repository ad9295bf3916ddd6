// launch: handoff<<<1, 96>>>(x = iota(32), y = zeros(64))
#ifndef COUNT
#define COUNT 64
#endif
#define ARRIVE(id, n) asm volatile("bar.arrive %0, %1;" :: "r"(id), "r"(n) : "memory")
#define WAIT(id, n) asm volatile("bar.sync %0, %1;" :: "r"(id), "r"(n) : "memory")
__global__ void handoff(const int* x, int* y) {
  __shared__ int box[32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (warp == 0) {
    box[lane] = x[lane] * x[lane];
    ARRIVE(1, COUNT);
  } else if (warp == 1) {
    WAIT(1, COUNT); // @wait
    y[lane] = box[31 - lane]; // @take
  } else y[32 + lane] = 7;
}

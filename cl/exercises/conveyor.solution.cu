// launch: conveyor<<<1, 96>>>(x = random((4, 32), 0, 100), y = zeros((2, 32)))
#define ARRIVE(id, n) asm volatile("bar.arrive %0, %1;" :: "r"(id), "r"(n) : "memory")
#define WAIT(id, n) asm volatile("bar.sync %0, %1;" :: "r"(id), "r"(n) : "memory")
#define FULL 1
#define EMPTY 2
__global__ void conveyor(const int* x, int* y) {
  __shared__ int box[32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (warp == 0) {
    for (int batch = 0; batch < 4; batch++) {
      WAIT(EMPTY, 64);
      box[lane] = x[32 * batch + lane] + batch;
      ARRIVE(FULL, 64);
    }
  } else if (warp == 1) {
    int sum = 0;
    for (int batch = 0; batch < 4; batch++) {
      ARRIVE(EMPTY, 64);
      WAIT(FULL, 64);
      sum += box[lane] * box[(lane + 1) % 32];
    }
    y[lane] = sum;
  } else {
    y[32 + lane] = x[lane] + 1;
  }
}

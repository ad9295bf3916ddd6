// launch: lock<<<1, 4>>>(taken = zeros(1), count = zeros(1))
__global__ void lock(int* taken,
    int* count) {
  while (atomicCAS(taken, 0, 1)) {} // @spin
  atomicAdd(count, 1); // @inside
  atomicExch(taken, 0); // @release
}

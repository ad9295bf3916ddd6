// launch: patient<<<1, 32>>>(taken = zeros(1), count = zeros(1))
__global__ void patient(int* taken, int* count) {
  int tries = 0;
  while (atomicCAS(taken, 0, 1)) // @spin
    if (++tries == 40) return;
  atomicAdd(count, 1); // @inside
  atomicExch(taken, 0);
}

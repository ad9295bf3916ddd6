// arch: sm_61
// launch: ledger<<<2, 64>>>(x = random(64, 1, 1000), taken = zeros(1), product = [1])
__global__ void ledger(int* x, int* taken, int* product) {
  int mine = x[threadIdx.x];
  while (atomicCAS(taken, 0, 1) != 0) {}
  __threadfence();
  *product = *product * mine % 10007;
  __threadfence();
  atomicExch(taken, 0);
}

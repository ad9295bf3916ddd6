// launch: search<<<1, (32, 12)>>>(level = zeros((14, 34)), busy = zeros((12, 32)), rounds = 5)
__global__ void search(int* level, int* busy, int rounds) {
  int x = threadIdx.x, y = threadIdx.y;
  int* here = &level[(y + 1) * 34 + x + 1];
  *here = x == 14 && y == 5;
  for (int now = 1; now <= rounds; now++) {
    __syncthreads();
    int nearby = here[-1] | here[1] | here[-34] | here[34];
    __syncthreads();
    if (nearby && !*here) {
      *here = now + 1;
      if (now == rounds) busy[y * 32 + x] = 1;
    }
  }
}

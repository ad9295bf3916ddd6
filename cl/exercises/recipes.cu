// launch: recipes<<<2, 128>>>(x = random(256, 1, 1000))
__global__ void recipes(unsigned* x) {
  int t = threadIdx.x, first = blockIdx.x * 128;
  int i = first + t;
  unsigned v = x[i];
  switch (i % 4) {
    case 0: for (int j = 0; j < 20; j++) v = v * 3 + 1; break;
    case 1: for (int j = 0; j < 20; j++) v ^= v << 3; break;
    case 2: for (int j = 0; j < 20; j++) v += v >> 2; break;
    case 3: for (int j = 0; j < 20; j++) v = v * v + 7; break;
  }
  x[i] = v;
}

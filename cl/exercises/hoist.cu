// launch: hoist<<<1, 32>>>(x = random(32, 1, 100))
__global__ void hoist(unsigned* x) {
  int i = threadIdx.x;
  unsigned v = x[i];
  if (i % 2 == 0) {
    v += 1;
    for (int j = 0; j < 30; j++) v = v * v % 1009;
  } else {
    v *= 3;
    for (int j = 0; j < 30; j++) v = v * v % 1009;
  }
  x[i] = v;
}

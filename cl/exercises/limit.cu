// launch: limit<<<1, 64>>>(x = random(64, -100, 100))
__global__ void limit(int* x) {
  int i = threadIdx.x;
  int v = x[i];
  if (v < 0) v = 0;
  else if (v > 50) v = 50;
  x[i] = v;
}

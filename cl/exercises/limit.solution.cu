// launch: limit<<<1, 64>>>(x = random(64, -100, 100))
__global__ void limit(int* x) {
  int i = threadIdx.x;
  int v = x[i];
  x[i] = min(max(v, 0), 50);
}

// launch: odd_even<<<1, 64>>>(x = random(64, 1, 100))
__global__ void odd_even(float* x) {
  int t = threadIdx.x;
  int i = t;
  if (i % 2 == 0)
    x[i] = sinf(x[i]);
  else
    x[i] = sqrtf(x[i]);
}

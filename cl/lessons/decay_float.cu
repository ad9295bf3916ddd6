// launch: decay<<<1, 32>>>(x = iota(32), laps = 4)
__global__ void decay(float* x, int laps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  for (int k = 0; k < laps; k++)
    v = v * 0.99f + 1; // @lap
  x[i] = v;
}

__global__ void conveyor(const int* x, int* y) {
  int t = threadIdx.x;
  if (t >= 32) return;
  for (int batch = 0; batch < 4; batch++)
    y[t] += (x[32 * batch + t] + batch) * (x[32 * batch + (t + 1) % 32] + batch);
  y[32 + t] = x[t] + 1;
}

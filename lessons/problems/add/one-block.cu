// let: n = 4, a = random(n, -9, 9), b = random(n, -9, 9), c = zeros(n)
// launch: add<<<1, 1024>>>(a, b, c, n)
__global__ void add(const float* a, const float* b, float* c, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) c[i] = a[i] + b[i];
}

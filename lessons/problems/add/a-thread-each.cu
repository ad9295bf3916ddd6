// let: n = 4, a = random(n, -9, 9), b = random(n, -9, 9), c = zeros(n)
// launch: add<<<(n + 255) / 256, 256>>>(a, b, c, n)
__global__ void add(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

// let: n = 4, a = random(n, -9, 9), b = random(n, -9, 9), c = zeros(n)
// launch: add<<<(n + 1023) / 1024, 256>>>(a, b, c, n)
__global__ void add(const float* a, const float* b, float* c, int n) {
  int quad = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * quad + 3 < n) {
    float4 p = ((const float4*)a)[quad];
    float4 q = ((const float4*)b)[quad];
    ((float4*)c)[quad] = make_float4(p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w);
  } else {
    for (int i = 4 * quad; i < n; i++) c[i] = a[i] + b[i];
  }
}

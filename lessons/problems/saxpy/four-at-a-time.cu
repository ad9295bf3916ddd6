// let: n = 4, a = 2.0, x = random(n, -9, 9), y = random(n, -9, 9)
// launch: saxpy<<<(n + 1023) / 1024, 256>>>(a, x, y, n)
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int quad = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * quad + 3 < n) {
    float4 p = ((const float4*)x)[quad];
    float4 q = ((float4*)y)[quad];
    ((float4*)y)[quad] = make_float4(
        a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w);
  } else {
    for (int i = 4 * quad; i < n; i++) y[i] += a * x[i];
  }
}

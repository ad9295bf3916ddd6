// let: n = 6, x = random(n, -9, 9), y = fill(n, -1)
// launch: relu<<<(n + 1023) / 1024, 256>>>(x, y, n)
__global__ void relu(const float* x, float* y, int n) {
  int quad = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * quad + 3 < n) {
    float4 p = ((const float4*)x)[quad];
    ((float4*)y)[quad] = make_float4(
        fmaxf(p.x, 0.0f), fmaxf(p.y, 0.0f), fmaxf(p.z, 0.0f), fmaxf(p.w, 0.0f));
  } else {
    for (int i = 4 * quad; i < n; i++) y[i] = fmaxf(x[i], 0.0f);
  }
}

// let: h = 2, w = 3, x = random((h, w), -2, 2), y = zeros((h, w))
// launch: softmax<<<h, 256>>>(x, y, h, w)
// Every thread of a block of 256 gets the result.
__device__ float across_block(float v, bool is_max, float* part) {
  for (int d = 16; d > 0; d /= 2) {
    float other = __shfl_xor_sync(~0u, v, d);
    v = is_max ? fmaxf(v, other) : v + other;
  }
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
  __syncthreads();
  v = part[0];
  for (int j = 1; j < 8; j++) v = is_max ? fmaxf(v, part[j]) : v + part[j];
  return v;
}
__global__ void softmax(const float* x, float* y, int h, int w) {
  __shared__ float first[8], second[8];
  int row = blockIdx.x;
  x += row * w;
  y += row * w;
  float top = -INFINITY, sum = 0;
  for (int col = threadIdx.x; col < w; col += 256) top = fmaxf(top, x[col]);
  top = across_block(top, true, second);
  for (int col = threadIdx.x; col < w; col += 256) sum += expf(x[col] - top);
  float scale = 1 / across_block(sum, false, first);
  for (int col = threadIdx.x; col < w; col += 256) y[col] = expf(x[col] - top) * scale;
}

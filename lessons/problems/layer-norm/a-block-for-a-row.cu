// let: h = 2, w = 3, x = random((h, w), -9, 9), y = zeros((h, w))
// launch: layer_norm<<<h, 256>>>(x, y, h, w)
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
__global__ void layer_norm(const float* x, float* y, int h, int w) {
  __shared__ float first[8], second[8];
  int row = blockIdx.x;
  x += row * w;
  y += row * w;
  float sum = 0, squares = 0;
  for (int col = threadIdx.x; col < w; col += 256) sum += x[col];
  float mean = across_block(sum, false, first) / w;
  for (int col = threadIdx.x; col < w; col += 256)
    squares += (x[col] - mean) * (x[col] - mean);
  float scale = rsqrtf(across_block(squares, false, second) / w + 0.00001f);
  for (int col = threadIdx.x; col < w; col += 256) y[col] = (x[col] - mean) * scale;
}

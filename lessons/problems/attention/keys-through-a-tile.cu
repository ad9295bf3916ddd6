// let: n = 2, d = 2, q = random((n, d), -2, 2), k = random((n, d), -2, 2)
// let: v = random((n, d), 1, 9), out = zeros((n, d))
// let: scores = zeros((n, n))
// launch: score<<<((n + 31) / 32, (n + 7) / 8), (32, 8)>>>(q, k, scores, n, d)
// launch: weigh<<<(n + 3) / 4, (32, 4)>>>(scores, n)
// launch: blend<<<((d + 31) / 32, (n + 3) / 4), (32, 4)>>>(scores, v, out, n, d)
__device__ float warp_max(float v) {
  for (int d = 16; d > 0; d /= 2) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
  return v;
}
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void score(const float* q, const float* k, float* scores, int n, int d) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  __shared__ float keys[32][65];
  int first = 32 * blockIdx.x;
  for (int key = threadIdx.y; key < 32 && first + key < n; key += 8)
    for (int j = threadIdx.x; j < d; j += 32) keys[key][j] = k[(first + key) * d + j];
  __syncthreads();
  if (row >= n || col >= n) return;
  float sum = 0;
  for (int j = 0; j < d; j++) sum += q[row * d + j] * keys[threadIdx.x][j];
  scores[row * n + col] = sum * rsqrtf(d);
}
__global__ void weigh(float* scores, int n) {
  int row = 4 * blockIdx.x + threadIdx.y;
  if (row >= n) return;
  float* s = scores + row * n;
  float top = -INFINITY, sum = 0;
  for (int j = threadIdx.x; j < n; j += 32) top = fmaxf(top, s[j]);
  top = warp_max(top);
  for (int j = threadIdx.x; j < n; j += 32) sum += expf(s[j] - top);
  float scale = 1 / warp_sum(sum);
  for (int j = threadIdx.x; j < n; j += 32) s[j] = expf(s[j] - top) * scale;
}
__global__ void blend(const float* weights, const float* v, float* out, int n, int d) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || col >= d) return;
  float sum = 0;
  for (int j = 0; j < n; j++) sum += weights[row * n + j] * v[j * d + col];
  out[row * d + col] = sum;
}

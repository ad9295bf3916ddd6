// let: n = 2, d = 2, q = random((n, d), -2, 2), k = random((n, d), -2, 2)
// let: v = random((n, d), 1, 9), out = zeros((n, d))
// launch: attention<<<(n + 3) / 4, (32, 4)>>>(q, k, v, out, n, d)
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__global__ void attention(
    const float* q, const float* k, const float* v, float* out, int n,
    int d) {
  int row = 4 * blockIdx.x + threadIdx.y, low = threadIdx.x, high = low + 32;
  if (row >= n) return;
  float top = -INFINITY, total = 0, low_sum = 0, high_sum = 0;
  for (int j = 0; j < n; j++) {
    float part = 0;
    for (int c = low; c < d; c += 32) part += q[row * d + c] * k[j * d + c];
    float score = warp_sum(part) * rsqrtf(d);
    // When the largest score grows, what has been added so far shrinks to match.
    float shrink = expf(fminf(top - score, 0));
    top = fmaxf(top, score);
    float weight = expf(score - top);
    total = total * shrink + weight;
    if (low < d) low_sum = low_sum * shrink + weight * v[j * d + low];
    if (high < d) high_sum = high_sum * shrink + weight * v[j * d + high];
  }
  if (low < d) out[row * d + low] = low_sum / total;
  if (high < d) out[row * d + high] = high_sum / total;
}

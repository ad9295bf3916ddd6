// let: n = 3, k = 2
// let: x = random(n + k - 1, 0, 9), w = random(k, -2, 2), y = zeros(n)
// launch: convolution_1d<<<(n + 639) / 640, 128>>>(x, w, y, n, k)
__global__ void convolution_1d(
    const float* x, const float* w, float* y, int n, int k) {
  // Five outputs to a thread is an odd stride, so the tile has no bank conflicts.
  __shared__ float tile[640 + 32];
  int first = 640 * blockIdx.x, at = 5 * threadIdx.x;
  for (int j = threadIdx.x; j < 640 + 32; j += 128)
    tile[j] = first + j < n + k - 1 ? x[first + j] : 0;
  __syncthreads();
  float a = tile[at], b = tile[at + 1], c = tile[at + 2], d = tile[at + 3];
  float sums[5] = {0, 0, 0, 0, 0};
  for (int j = 0; j < k; j++) {
    float weight = w[j], e = tile[at + j + 4];
    sums[0] += a * weight;
    sums[1] += b * weight;
    sums[2] += c * weight;
    sums[3] += d * weight;
    sums[4] += e * weight;
    a = b, b = c, c = d, d = e;
  }
  #pragma unroll
  for (int j = 0; j < 5; j++)
    if (first + at + j < n) y[first + at + j] = sums[j];
}

// launch: product<<<1, (16, 16)>>>(a = zeros(16 * EACH), b = zeros(16 * EACH), c = zeros(256 * EACH * EACH), n = 16 * EACH, depth = 1)
#ifndef EACH
#define EACH 1
#endif
__global__ void product(const float* a, const float* b,
    float* c, int n, int depth) {
  int col = EACH * (blockIdx.x * blockDim.x + threadIdx.x);
  int row = EACH * (blockIdx.y * blockDim.y + threadIdx.y);
  float u[EACH], v[EACH], sum[EACH][EACH] = {0};
  for (int k = 0; k < depth; k++) {
    for (int i = 0; i < EACH; i++) u[i] = a[(row + i) * depth + k];
    for (int j = 0; j < EACH; j++) v[j] = b[k * n + col + j]; // @load
    for (int i = 0; i < EACH; i++)
      for (int j = 0; j < EACH; j++) sum[i][j] += u[i] * v[j]; // @add
  }
  for (int i = 0; i < EACH; i++)
    for (int j = 0; j < EACH; j++) c[(row + i) * n + col + j] = sum[i][j];
}

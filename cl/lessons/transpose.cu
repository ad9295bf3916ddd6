// launch: transpose<<<1, (32, 32)>>>(in = iota(1024), out = zeros(1024), n = 32)
#ifndef WIDTH
#define WIDTH 32
#endif
__global__ void transpose(float* in, float* out, int n) {
  __shared__ float tile[32][WIDTH];
  int x = threadIdx.x, y = threadIdx.y;
  int left = 32 * blockIdx.x, top = 32 * blockIdx.y;
  tile[y][x] = in[(top + y) * n + left + x]; // @row
  __syncthreads();
  float v = tile[x][y]; // @column
  out[(left + y) * n + top + x] = v;
}

// launch: flip<<<1, (32, 4)>>>(in = random(1024, 1, 1000), out = zeros(1024))
__global__ void flip(int* in, int* out) {
  __shared__ int tile[32][33];
  int x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 4) tile[y][x] = in[y * 32 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 4) out[y * 32 + x] = tile[x][y];
}

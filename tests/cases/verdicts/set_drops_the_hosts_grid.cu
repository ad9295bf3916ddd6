__global__ void slabs(int rows, int cols, float* field) {
  __shared__ float held[256];
  held[threadIdx.x] = blockIdx.x + blockIdx.y;
  __syncthreads();
  int v = blockIdx.y * 16 + threadIdx.x / 16, u = blockIdx.x * 16 + threadIdx.x % 16;
  if (v < rows && u < cols) field[v * cols + u] = held[255 - threadIdx.x];
}
void start(int rows, int cols, float* field) {
  dim3 tiles((cols + 15) / 16, (rows + 15) / 16);
  slabs<<<tiles, 256>>>(rows, cols, field);
}

__global__ void brighten(float* canvas, int lineStride) {
  int u = blockIdx.x * blockDim.x + threadIdx.x;
  int v = blockIdx.y * blockDim.y + threadIdx.y;
  canvas[v * lineStride + u] += 1;
}

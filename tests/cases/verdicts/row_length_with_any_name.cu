__global__ void shade(float* canvas, int perLine) {
  int u = blockIdx.x * blockDim.x + threadIdx.x;
  int v = blockIdx.y * blockDim.y + threadIdx.y;
  canvas[v * perLine + u] = u - v;
}

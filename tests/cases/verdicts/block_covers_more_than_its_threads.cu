#define SPAN 4
__global__ void paint(float* canvas, int width, int height) {
  int left = (blockIdx.x * blockDim.x + threadIdx.x) * SPAN;
  int top = (blockIdx.y * blockDim.y + threadIdx.y) * SPAN;
  for (int v = top; v < top + SPAN; v++)
    for (int u = left; u < left + SPAN; u++) canvas[v * width + u] = u * v;
}

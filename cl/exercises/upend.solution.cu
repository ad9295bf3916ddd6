// let: height = 20, width = 40
// let: in = random((height, width), 1, 256), out = zeros((height, width))
// launch: upend<<<((width + 15) / 16, (height + 7) / 8), (16, 8)>>>(in, out, height, width)
__global__ void upend(const int* in, int* out, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < height && col < width)
    out[(height - 1 - row) * width + col] = in[row * width + col];
}

// let: h = 2, w = 2
// let: rgb = random((h, w, 3), 0, 256), grey = zeros((h, w))
// launch: greyscale<<<((w + 31) / 32, (h + 7) / 8), (32, 8)>>>(rgb, grey, h, w)
__global__ void greyscale(
    const unsigned char* rgb, unsigned char* grey, int h, int w) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < h && col < w) {
    const unsigned char* p = rgb + 3 * (row * w + col);
    grey[row * w + col] = (77 * p[0] + 150 * p[1] + 29 * p[2]) / 256;
  }
}

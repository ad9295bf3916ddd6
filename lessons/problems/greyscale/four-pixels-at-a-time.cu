// let: h = 2, w = 2
// let: rgb = random((h, w, 3), 0, 256), grey = zeros((h, w))
// launch: greyscale<<<(h * w + 1023) / 1024, 256>>>(rgb, grey, h, w)
__device__ unsigned luma(unsigned red, unsigned green, unsigned blue) {
  return (77 * (red & 255) + 150 * (green & 255) + 29 * (blue & 255)) / 256;
}
__global__ void greyscale(
    const unsigned char* rgb, unsigned char* grey, int h, int w) {
  int quad = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * quad + 3 < h * w) {
    const unsigned* words = (const unsigned*)rgb + 3 * quad;
    unsigned a = words[0], b = words[1], c = words[2];
    ((unsigned*)grey)[quad] = luma(a, a >> 8, a >> 16)
        | luma(a >> 24, b, b >> 8) << 8
        | luma(b >> 16, b >> 24, c) << 16
        | luma(c >> 8, c >> 16, c >> 24) << 24;
  } else {
    for (int i = 4 * quad; i < h * w; i++)
      grey[i] = luma(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
  }
}

// let: h = 2, w = 3, x = random((h, w), 0, 9)
// let: f = random((3, 3), -1, 1), y = zeros((h, w))
// launch: convolution_2d<<<1, 1>>>(x, f, y, h, w)
__global__ void convolution_2d(
    const float* x, const float* f, float* y, int h, int w) {
}

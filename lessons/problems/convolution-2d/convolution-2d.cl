// let: h = 2, w = 3, x = random((h, w), 0, 9)
// let: f = random((3, 3), -1, 1), y = zeros((h, w))
// launch: convolution_2d<<<1, 1>>>(x, f, y, h, w)
kernel void convolution_2d(
    global const float* x, global const float* f, global float* y,
    int h, int w) {
}

// let: h = 3, w = 4, x = random((h, w), 0, 9), y = zeros((h, w))
// launch: jacobi<<<1, 1>>>(x, y, h, w)
kernel void jacobi(
    global const float* x, global float* y, int h, int w) {
}

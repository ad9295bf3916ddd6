// let: h = 3, w = 4, x = random((h, w), -9, 9)
// let: y = zeros(((h + 1) / 2, (w + 1) / 2))
// launch: pooling<<<1, 1>>>(x, y, h, w)
kernel void pooling(
    global const float* x, global float* y, int h, int w) {
}

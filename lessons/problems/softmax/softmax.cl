// let: h = 2, w = 3, x = random((h, w), -2, 2), y = zeros((h, w))
// launch: softmax<<<1, 1>>>(x, y, h, w)
kernel void softmax(
    global const float* x, global float* y, int h, int w) {
}

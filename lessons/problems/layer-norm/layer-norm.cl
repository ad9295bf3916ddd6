// let: h = 2, w = 3, x = random((h, w), -9, 9), y = zeros((h, w))
// launch: layer_norm<<<1, 1>>>(x, y, h, w)
kernel void layer_norm(
    global const float* x, global float* y, int h, int w) {
}

// let: h = 2, w = 3, x = random((h, w), -9, 9), y = zeros((h, w))
// launch: layer_norm<<<1, 1>>>(x, y, h, w)
__global__ void layer_norm(const float* x, float* y, int h, int w) {
}

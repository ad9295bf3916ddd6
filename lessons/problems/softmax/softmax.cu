// let: h = 2, w = 3, x = random((h, w), -2, 2), y = zeros((h, w))
// launch: softmax<<<1, 1>>>(x, y, h, w)
__global__ void softmax(const float* x, float* y, int h, int w) {
}

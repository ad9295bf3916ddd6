// let: h = 3, w = 4, x = random((h, w), 0, 9), y = zeros((h, w))
// launch: jacobi<<<1, 1>>>(x, y, h, w)
__global__ void jacobi(const float* x, float* y, int h, int w) {
}

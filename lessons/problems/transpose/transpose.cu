// let: h = 2, w = 3, a = random((h, w), -9, 9), b = zeros((w, h))
// launch: transpose<<<1, 1>>>(a, b, h, w)
__global__ void transpose(const float* a, float* b, int h, int w) {
}

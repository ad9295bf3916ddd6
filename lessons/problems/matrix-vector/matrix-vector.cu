// let: h = 2, w = 3
// let: a = random((h, w), 0, 4), x = random(w, 0, 4), y = zeros(h)
// launch: matrix_vector<<<1, 1>>>(a, x, y, h, w)
__global__ void matrix_vector(
    const float* a, const float* x, float* y, int h, int w) {
}

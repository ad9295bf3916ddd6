// let: h = 2, w = 3
// let: a = random((h, w), 0, 4), x = random(w, 0, 4), y = zeros(h)
// launch: matrix_vector<<<1, 1>>>(a, x, y, h, w)
kernel void matrix_vector(
    global const float* a, global const float* x, global float* y,
    int h, int w) {
}

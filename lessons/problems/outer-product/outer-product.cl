// let: h = 2, w = 3
// let: a = random(h, -9, 9), b = random(w, -9, 9), c = zeros((h, w))
// launch: outer_product<<<1, 1>>>(a, b, c, h, w)
kernel void outer_product(
    global const float* a, global const float* b, global float* c,
    int h, int w) {
}

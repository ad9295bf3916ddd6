// let: h = 2, w = 3
// let: a = random(h, -9, 9), b = random(w, -9, 9), c = zeros((h, w))
// launch: outer_product<<<1, 1>>>(a, b, c, h, w)
__global__ void outer_product(
    const float* a, const float* b, float* c, int h, int w) {
}

// let: n = 3, a = random(n, 1, 3), b = random(n, 1, 3), total = zeros(1)
// launch: dot_product<<<1, 1>>>(a, b, total, n)
__global__ void dot_product(
    const float* a, const float* b, float* total, int n) {
}

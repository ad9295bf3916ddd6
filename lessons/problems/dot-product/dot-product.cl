// let: n = 3, a = random(n, 1, 3), b = random(n, 1, 3), total = zeros(1)
// launch: dot_product<<<1, 1>>>(a, b, total, n)
kernel void dot_product(
    global const float* a, global const float* b, global float* total,
    int n) {
}

// let: m = 2, k = 3, n = 2, a = random((m, k), -3, 3)
// let: b = random((k, n), -3, 3), c = zeros((m, n))
// launch: matmul<<<1, 1>>>(a, b, c, m, k, n)
kernel void matmul(
    global const float* a, global const float* b, global float* c,
    int m, int k, int n) {
}

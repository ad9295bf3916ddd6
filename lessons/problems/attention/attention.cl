// let: n = 2, d = 2, q = random((n, d), -2, 2), k = random((n, d), -2, 2)
// let: v = random((n, d), 1, 9), out = zeros((n, d))
// launch: attention<<<1, 1>>>(q, k, v, out, n, d)
kernel void attention(
    global const float* q, global const float* k,
    global const float* v, global float* out, int n, int d) {
}

// let: n = 4, a = random(n, -9, 9), b = random(n, -9, 9), c = zeros(n)
// launch: add<<<1, 1>>>(a, b, c, n)
kernel void add(
    global const float* a, global const float* b, global float* c,
    int n) {
}

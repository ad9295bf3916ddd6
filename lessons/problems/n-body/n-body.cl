// let: n = 2, x = random(n, -2, 2), y = random(n, -2, 2)
// let: mass = random(n, 1, 2), ax = zeros(n), ay = zeros(n)
// launch: n_body<<<1, 1>>>(x, y, mass, ax, ay, n)
kernel void n_body(
    global const float* x, global const float* y,
    global const float* mass, global float* ax, global float* ay,
    int n) {
}

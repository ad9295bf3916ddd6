// let: n = 2, x = random(n, -2, 2), y = random(n, -2, 2)
// let: mass = random(n, 1, 2), ax = zeros(n), ay = zeros(n)
// launch: n_body<<<1, 1>>>(x, y, mass, ax, ay, n)
__global__ void n_body(
    const float* x, const float* y, const float* mass, float* ax,
    float* ay, int n) {
}

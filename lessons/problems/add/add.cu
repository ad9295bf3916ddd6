// let: n = 4, a = random(n, -9, 9), b = random(n, -9, 9), c = zeros(n)
// launch: add<<<1, 1>>>(a, b, c, n)
__global__ void add(const float* a, const float* b, float* c, int n) {
}

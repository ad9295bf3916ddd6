// let: n = 8, x = random(n, 1, 100), total = zeros(1)
// launch: sum<<<(n + 255) / 256, 256>>>(x, total, n)
__global__ void sum(const int* x, int* total, int n) {
}

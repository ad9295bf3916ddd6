// let: n = 6, x = random(n, 0, 10), y = zeros(n)
// launch: prefix_sum<<<1, 1>>>(x, y, n)
__global__ void prefix_sum(const int* x, int* y, int n) {
}

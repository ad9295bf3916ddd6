// let: n = 6, x = random(n, 0, 50), best = fill(2, -1)
// launch: argmax<<<1, 1>>>(x, best, n)
__global__ void argmax(const int* x, int* best, int n) {
}

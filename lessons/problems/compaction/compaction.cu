// let: n = 6, x = random(n, -9, 9), y = zeros(n), count = fill(1, -1)
// launch: compaction<<<1, 1>>>(x, y, count, n)
__global__ void compaction(const int* x, int* y, int* count, int n) {
}

// let: n = 6, x = random(n, -9, 9), y = zeros(n), count = fill(1, -1)
// launch: compaction<<<1, 1>>>(x, y, count, n)
kernel void compaction(
    global const int* x, global int* y, global int* count, int n) {
}

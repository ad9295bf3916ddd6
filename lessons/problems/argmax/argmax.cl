// let: n = 6, x = random(n, 0, 50), best = fill(2, -1)
// launch: argmax<<<1, 1>>>(x, best, n)
kernel void argmax(global const int* x, global int* best, int n) {
}

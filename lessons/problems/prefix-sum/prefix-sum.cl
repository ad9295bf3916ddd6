// let: n = 6, x = random(n, 0, 10), y = zeros(n)
// launch: prefix_sum<<<1, 1>>>(x, y, n)
kernel void prefix_sum(global const int* x, global int* y, int n) {
}

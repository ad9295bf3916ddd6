// let: n = 5, x = random(n, 0, 100)
// launch: reverse<<<1, 1>>>(x, n)
kernel void reverse(global int* x, int n) {
}

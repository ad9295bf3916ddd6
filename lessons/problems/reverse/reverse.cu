// let: n = 5, x = random(n, 0, 100)
// launch: reverse<<<1, 1>>>(x, n)
__global__ void reverse(int* x, int n) {
}

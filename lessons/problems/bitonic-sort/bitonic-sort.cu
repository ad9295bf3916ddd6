// let: h = 2, w = 5, x = random((h, w), -50, 50)
// launch: bitonic_sort<<<1, 1>>>(x, h, w)
__global__ void bitonic_sort(int* x, int h, int w) {
}

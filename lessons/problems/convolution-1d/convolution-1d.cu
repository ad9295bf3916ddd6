// let: n = 3, k = 2
// let: x = random(n + k - 1, 0, 9), w = random(k, -2, 2), y = zeros(n)
// launch: convolution_1d<<<1, 1>>>(x, w, y, n, k)
__global__ void convolution_1d(
    const float* x, const float* w, float* y, int n, int k) {
}

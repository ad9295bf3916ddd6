// let: n = 8, bins = 4, x = random(n, 0, bins), counts = zeros(bins)
// launch: histogram<<<1, 1>>>(x, counts, n, bins)
__global__ void histogram(const int* x, int* counts, int n, int bins) {
}

// let: n = 8, bins = 4, x = random(n, 0, bins), counts = zeros(bins)
// launch: histogram<<<1, 1>>>(x, counts, n, bins)
kernel void histogram(
    global const int* x, global int* counts, int n, int bins) {
}

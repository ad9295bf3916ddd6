// let: n = 8, bins = 4, x = random(n, 0, bins), counts = zeros(bins)
// launch: histogram<<<(n + 255) / 256, 256>>>(x, counts, n, bins)
__global__ void histogram(const int* x, int* counts, int n, int bins) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[x[i]], 1);
}

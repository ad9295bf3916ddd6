// let: n = 8, bins = 4, x = random(n, 0, bins), counts = zeros(bins)
// launch: histogram<<<(n + 255) / 256, 256>>>(x, counts, n, bins)
__global__ void histogram(const int* x, int* counts, int n, int bins) {
  __shared__ int own[256];
  int t = threadIdx.x;
  own[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[x[i]], 1);
  __syncthreads();
  if (t < bins) atomicAdd(&counts[t], own[t]);
}

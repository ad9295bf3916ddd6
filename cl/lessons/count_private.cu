// launch: histogram<<<2, 256>>>(x = random(2048, 0, 256), count = zeros(256), n = 2048, bins = 256)
__global__ void histogram(const int* x, int* count,
    int n, int bins) {
  __shared__ int own[256];
  int t = threadIdx.x, first = blockIdx.x * blockDim.x + threadIdx.x;
  if (t < bins) own[t] = 0;
  __syncthreads();
  for (int i = first; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[x[i] % bins], 1); // @add
  __syncthreads();
  if (t < bins)
    atomicAdd(&count[t], own[t]); // @merge
}

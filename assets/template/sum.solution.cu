// let: n = 8, x = random(n, 1, 100), total = zeros(1)
// launch: sum<<<(n + 255) / 256, 256>>>(x, total, n)
__global__ void sum(const int* x, int* total, int n) {
  __shared__ int part[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  part[t] = i < n ? x[i] : 0;
  for (int d = 128; d > 0; d /= 2) {
    __syncthreads();
    if (t < d) part[t] += part[t + d];
  }
  if (t == 0) atomicAdd(total, part[0]);
}

// let: n = 2000, shop = random(n, 0, 100), amount = random(n, 1, 50), total = zeros(100)
// launch: sales<<<2, 64>>>(shop, amount, total, n)
__global__ void sales(const int* shop, const int* amount, int* total, int n) {
  __shared__ int own[100];
  int t = threadIdx.x;
  for (int s = t; s < 100; s += 64) own[s] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += 128)
    atomicAdd(&own[shop[i]], amount[i]);
  __syncthreads();
  for (int s = t; s < 100; s += 64) atomicAdd(&total[s], own[s]);
}

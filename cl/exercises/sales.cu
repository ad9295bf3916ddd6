// let: n = 2000, shop = random(n, 0, 100), amount = random(n, 1, 50), total = zeros(100)
// launch: sales<<<2, 64>>>(shop, amount, total, n)
__global__ void sales(const int* shop, const int* amount, int* total, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += 128)
    atomicAdd(&total[shop[i]], amount[i]);
}

// let: n = 8, x = random(n, 1, 100), total = zeros(1)
// launch: sum<<<1, 1>>>(x, total, n)
__global__ void sum(const int* x, int* total, int n) {
  for (int i = 0; i < n; i++) total[0] += x[i];
}

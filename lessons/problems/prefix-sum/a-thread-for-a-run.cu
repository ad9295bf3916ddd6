// let: n = 6, x = random(n, 0, 10), y = zeros(n)
// let: runs = (n + 1023) / 1024, parts = zeros(runs)
// launch: add_run<<<(runs + 31) / 32, 32>>>(x, parts, n)
// launch: prefix_sum<<<(runs + 31) / 32, 32>>>(parts, x, y, n)
__global__ void add_run(const int* x, int* parts, int n) {
  int run = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  if (1024 * run >= n) return;
  for (int i = 1024 * run; i < min(1024 * run + 1024, n); i++) sum += x[i];
  parts[run] = sum;
}
__global__ void prefix_sum(const int* parts, const int* x, int* y, int n) {
  int run = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  if (1024 * run >= n) return;
  for (int earlier = 0; earlier < run; earlier++) sum += parts[earlier];
  for (int i = 1024 * run; i < min(1024 * run + 1024, n); i++) {
    sum += x[i];
    y[i] = sum;
  }
}

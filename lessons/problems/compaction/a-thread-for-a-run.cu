// let: n = 6, x = random(n, -9, 9), y = zeros(n), count = fill(1, -1)
// let: runs = (n + 1023) / 1024, parts = zeros(runs)
// launch: add_run<<<(runs + 31) / 32, 32>>>(x, parts, n)
// launch: compaction<<<(runs + 31) / 32, 32>>>(parts, x, y, count, n)
__global__ void add_run(const int* x, int* parts, int n) {
  int run = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  if (1024 * run >= n) return;
  for (int i = 1024 * run; i < min(1024 * run + 1024, n); i++) sum += x[i] > 0;
  parts[run] = sum;
}
__global__ void compaction(const int* parts, const int* x, int* y, int* count, int n) {
  int run = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  if (1024 * run >= n) return;
  for (int earlier = 0; earlier < run; earlier++) sum += parts[earlier];
  for (int i = 1024 * run; i < min(1024 * run + 1024, n); i++) {
    sum += x[i] > 0;
    if (x[i] > 0) y[sum - 1] = x[i];
    if (i == n - 1) *count = sum;
  }
}

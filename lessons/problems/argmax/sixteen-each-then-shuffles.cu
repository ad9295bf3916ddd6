// let: n = 6, x = random(n, 0, 50), best = fill(2, -1)
// let: key = zeros(1)
// launch: largest<<<(n + 4095) / 4096, 256>>>(x, key, n)
// launch: unpack<<<1, 1>>>(key, best)
// The larger key has the larger value, or the same value earlier.
typedef unsigned long long Key;
__device__ Key key_of(const int* x, int i) { return (Key)x[i] << 32 | ~(unsigned)i; }
__global__ void unpack(const Key* key, int* best) {
  best[0] = *key >> 32;
  best[1] = ~(unsigned)*key;
}
__global__ void largest(const int* x, Key* key, int n) {
  __shared__ Key part[8];
  Key mine = 0;
  #pragma unroll
  for (int j = 0; j < 16; j++) {
    int i = 4096 * blockIdx.x + 256 * j + threadIdx.x;
    if (i < n) mine = max(mine, key_of(x, i));
  }
  for (int d = 16; d > 0; d /= 2) mine = max(mine, __shfl_xor_sync(~0u, mine, d));
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = mine;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int w = 1; w < 8; w++) mine = max(mine, part[w]);
    atomicMax(key, mine);
  }
}

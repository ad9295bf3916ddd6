// let: n = 6, x = random(n, 0, 50), best = fill(2, -1)
// let: key = zeros(1)
// launch: largest<<<1, 1024>>>(x, key, n)
// launch: unpack<<<1, 1>>>(key, best)
// The larger key has the larger value, or the same value earlier.
typedef unsigned long long Key;
__device__ Key key_of(const int* x, int i) { return (Key)x[i] << 32 | ~(unsigned)i; }
__global__ void unpack(const Key* key, int* best) {
  best[0] = *key >> 32;
  best[1] = ~(unsigned)*key;
}
__global__ void largest(const int* x, Key* key, int n) {
  Key mine = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) mine = max(mine, key_of(x, i));
  atomicMax(key, mine);
}

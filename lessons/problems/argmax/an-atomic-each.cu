// let: n = 6, x = random(n, 0, 50), best = fill(2, -1)
// let: key = zeros(1)
// launch: largest<<<(n + 255) / 256, 256>>>(x, key, n)
// launch: unpack<<<1, 1>>>(key, best)
// The larger key has the larger value, or the same value earlier.
typedef unsigned long long Key;
__device__ Key key_of(const int* x, int i) { return (Key)x[i] << 32 | ~(unsigned)i; }
__global__ void unpack(const Key* key, int* best) {
  best[0] = *key >> 32;
  best[1] = ~(unsigned)*key;
}
__global__ void largest(const int* x, Key* key, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicMax(key, key_of(x, i));
}

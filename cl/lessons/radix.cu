// launch: radix<<<1, 16>>>(x = [5, 2, 7, 0, 3, 6, 1, 4, 6, 3, 0, 5, 2, 7, 4, 1], keys = zeros(16), bits = 3)
__global__ void radix(const int* x, int* keys, int bits) {
  int t = threadIdx.x, key = x[t];
  for (int bit = 0; bit < bits; bit++) {
    int is_one = key >> bit & 1;
    unsigned zeros = __ballot_sync(~0u, !is_one);
    int zeros_before = __popc(zeros & ((1u << t) - 1));
    keys[is_one ? __popc(zeros) + t - zeros_before : zeros_before] = key;
    __syncthreads();
    key = keys[t];
    __syncthreads();
  }
}

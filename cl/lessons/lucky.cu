// launch: lucky<<<1, 64>>>(out = zeros(64))
__global__ void lucky(int* out) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  if (t < 32) tile[t] = 7; // @write
  else out[t] = tile[t - 32]; // @read
}

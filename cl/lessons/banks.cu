// launch: banks<<<1, 32>>>(x = iota(32), stride = 1)
__global__ void banks(int* x, int stride) {
  __shared__ int s[1056];
  int t = threadIdx.x;
  s[t * stride] = 1;
  __syncthreads();
  x[t] = s[t * stride]; // @load
}

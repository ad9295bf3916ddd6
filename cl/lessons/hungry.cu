// launch: hungry<<<16, 256>>>(x = iota(4096))
#ifndef KIB
#define KIB 1
#endif
__global__ void hungry(int* x) {
  __shared__ int tile[KIB * 256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[t] = x[i];
  x[i] = 3 * tile[t] + 1;
}

// launch: too_soon<<<2, 32>>>(a = zeros(2), b = zeros(2))
__global__ void too_soon(int* a, int* b) {
  int me = blockIdx.x;
  if (threadIdx.x == 0) a[me] = 7;
  __syncthreads(); // @barrier
  if (threadIdx.x == 0) b[me] = a[1 - me];
}

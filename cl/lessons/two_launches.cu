// launch: give<<<2, 32>>>(a = zeros(2))
// launch: take<<<2, 32>>>(a = a, b = zeros(2))
__global__ void give(int* a) {
  if (threadIdx.x == 0) a[blockIdx.x] = 7;
}
__global__ void take(int* a, int* b) {
  int me = blockIdx.x;
  if (threadIdx.x == 0) b[me] = a[1 - me];
}

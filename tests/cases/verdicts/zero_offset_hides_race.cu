__global__ void borrow(int* purse, int offset) {
  int me = threadIdx.x;
  purse[me] = purse[me + offset] + 1;
}

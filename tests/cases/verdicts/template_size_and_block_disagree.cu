template <typename Number, int TEAM>
__global__ void mirror(Number* cells) {
  __shared__ Number held[TEAM];
  held[threadIdx.x] = cells[threadIdx.x];
  __syncthreads();
  cells[threadIdx.x] = held[TEAM - 1 - threadIdx.x];
}
template <typename Number> void start(Number* cells) { mirror<Number, 256><<<1, 256>>>(cells); }
void go(float* cells) { start(cells); }

// launch: take_turns<<<1, 64>>>(seen = fill(64, -1), work = zeros(1), rounds = 200)
__global__ void take_turns(int* seen, int* work, int rounds) {
  __shared__ int ready;
  int t = threadIdx.x;
  if (t == 0) ready = 0;
  __syncthreads();
  if (t < 32) { // @split
    __syncthreads(); // @own
    for (int j = 0; j < rounds; j++) atomicAdd(work, 1); // @work
    if (t == 0) ready = 1; // @ready
  }
  __syncthreads(); // @later
  if (t >= 32) {
    seen[t] = ready; // @read
    __syncthreads();
  }
  __syncthreads();
}

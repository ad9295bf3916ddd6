// launch: own_sync<<<1, 64>>>(seen = fill(64, -1))
__global__ void own_sync(int* seen) {
  __shared__ int ready;
  int t = threadIdx.x;
  if (t < 32) { // @split
    __syncwarp(); // @own
    if (t == 0) ready = 1;
  }
  __syncthreads(); // @later
  if (t >= 32) seen[t] = ready; // @read
}

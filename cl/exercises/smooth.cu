// launch: smooth<<<1, 128>>>(x = random(128, 0, 1000))
__global__ void smooth(int* x) {
  __shared__ int tile[128];
  int t = threadIdx.x;
  tile[t] = x[t];
  for (int round = 0; round < 3; round++) {
    int left = tile[(t + 127) % 128];
    tile[t] += left;
  }
  x[t] = tile[t];
}

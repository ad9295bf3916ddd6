__global__ void tally(int* counts) {
  counts[threadIdx.x] += 1;
}
int main() {
  int* counts;
  cudaMalloc(&counts, 64 * sizeof(int));
  tally<<<1, 64>>>(counts);
}

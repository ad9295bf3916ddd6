// let: house = random(256, 0, 100000), well = random(64, 0, 100000), nearest = zeros(256)
// launch: wells<<<4, 64>>>(house, well, nearest)
__global__ void wells(const int* house, const int* well, int* nearest) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  int here = house[t];
  int best = 1000000;
  for (int w = 0; w < 64; w++) {
    int there = well[w];
    best = min(best, (int)abs(here - there));
  }
  nearest[t] = best;
}

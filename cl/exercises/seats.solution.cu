// launch: seats<<<1, (12, 8)>>>(bonus = random(8, 100, 900), out = zeros(96))
__global__ void seats(int* bonus, int* out) {
  int x = threadIdx.x, y = threadIdx.y;
  int warp = (y * 12 + x) / 32, lane = (y * 12 + x) % 32;
  out[y * 12 + x] = bonus[warp] + lane;
}

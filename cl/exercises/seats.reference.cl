// launch: seats<<<1, 1>>>(bonus = random(8, 100, 900), out = zeros(96))
kernel void seats(global int* bonus, global int* out) {
  for (int t = 0, warp = 0; warp < 3; warp++)
    for (int lane = 0; lane < 32; lane++) out[t++] = bonus[warp] + lane;
}

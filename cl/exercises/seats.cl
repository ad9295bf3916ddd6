// launch: seats<<<1, (12, 8)>>>(bonus = random(8, 100, 900), out = zeros(96))
kernel void seats(global int* bonus, global int* out) {
  int x = get_local_id(0), y = get_local_id(1);
  int warp = y, lane = x;
  out[y * 12 + x] = bonus[warp] + lane;
}

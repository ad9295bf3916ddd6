// launch: warp_max<<<1, 64>>>(x = random(64, 1, 1000), y = zeros(64))
kernel void warp_max(global int* x, global int* y) {
  int t = get_local_id(0);
  int v = x[t];
  for (int d = 1; d < 32; d *= 2) v = max(v, sub_group_shuffle_xor(v, d));
  y[t] = v;
}

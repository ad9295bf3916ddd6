// launch: chains<<<1, 32>>>(x = fill(1024, 0.1), y = zeros(2))
kernel void chains(global const float* x, global float* y) {
  int t = get_local_id(0);
  float whole = 0, part = 0;
  for (int i = 0; i < 1024; i++) whole += x[i];
  for (int i = t; i < 1024; i += 32) part += x[i]; // @short
  for (int d = 16; d; d /= 2) part += sub_group_shuffle_xor(part, d);
  if (t == 0) y[0] = whole;
  if (t == 0) y[1] = part;
}

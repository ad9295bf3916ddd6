// launch: decay<<<1, 32>>>(x = iota(32), laps = 4)
kernel void decay(global float* x, int laps) {
  int i = get_global_id(0);
  float v = x[i];
  for (int k = 0; k < laps; k++)
    v = v * 0.99f + 1; // @lap
  x[i] = v;
}

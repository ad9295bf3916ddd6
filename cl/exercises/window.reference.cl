// launch: window<<<1, 1>>>(x = random(32, 1, 1000))
kernel void window(global int* x) {
  int old[32];
  for (int t = 0; t < 32; t++) old[t] = x[t];
  for (int t = 0; t < 32; t++)
    for (int k = 1; k < 4; k++) x[t] = max(x[t], old[(t + k) % 32]);
}

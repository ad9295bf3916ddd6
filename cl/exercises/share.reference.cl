// launch: share<<<1, 1>>>(x = random(256, 1, 100))
kernel void share(global int* x) {
  int total = 0;
  for (int i = 0; i < 256; i++) total += x[i];
  for (int i = 0; i < 256; i++) x[i] = total - x[i];
}

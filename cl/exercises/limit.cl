// launch: limit<<<1, 64>>>(x = random(64, -100, 100))
kernel void limit(global int* x) {
  int i = get_local_id(0);
  int v = x[i];
  if (v < 0) v = 0;
  else if (v > 50) v = 50;
  x[i] = v;
}

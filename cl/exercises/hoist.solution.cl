// launch: hoist<<<1, 32>>>(x = random(32, 1, 100))
kernel void hoist(global uint* x) {
  int i = get_local_id(0);
  uint v = x[i];
  if (i % 2 == 0) v += 1;
  else v *= 3;
  for (int j = 0; j < 30; j++) v = v * v % 1009;
  x[i] = v;
}

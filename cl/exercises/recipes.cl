// launch: recipes<<<2, 128>>>(x = random(256, 1, 1000))
kernel void recipes(global uint* x) {
  int t = get_local_id(0), first = get_group_id(0) * 128;
  int i = first + t;
  uint v = x[i];
  switch (i % 4) {
    case 0: for (int j = 0; j < 20; j++) v = v * 3 + 1; break;
    case 1: for (int j = 0; j < 20; j++) v ^= v << 3; break;
    case 2: for (int j = 0; j < 20; j++) v += v >> 2; break;
    case 3: for (int j = 0; j < 20; j++) v = v * v + 7; break;
  }
  x[i] = v;
}

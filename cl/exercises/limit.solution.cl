// launch: limit<<<1, 64>>>(x = random(64, -100, 100))
kernel void limit(global int* x) {
  int i = get_local_id(0);
  int v = x[i];
  x[i] = min(max(v, 0), 50);
}

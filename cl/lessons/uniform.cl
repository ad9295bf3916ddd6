// launch: uniform<<<1, 32>>>(x = iota(32), n = 20)
kernel void uniform(global int* x, int n) {
  int i = get_local_id(0);
  if (n > 0) // @same
    if (i < n) // @own
      x[i] = 0; // @work
}

// launch: leave<<<1, 32>>>(x = iota(32))
kernel void leave(global int* x) {
  int i = get_local_id(0);
  if (i % 8 >= 6) return; // @return
  for (int lap = 0; ; lap++)
    if (lap == i % 2) break; // @break
  x[i] += 5; // @after
}

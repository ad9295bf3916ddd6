// launch: cases<<<1, 32>>>(x = iota(32))
kernel void cases(global int* x) {
  int i = get_local_id(0);
  switch (i % 3) { // @switch
    case 0: x[i] += 1; // @zero
    case 1: x[i] *= 2; break; // @one
    default: x[i] = 0;
  }
  x[i] += 5; // @after
}

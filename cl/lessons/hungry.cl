// launch: hungry<<<16, 256>>>(x = iota(4096))
#ifndef KIB
#define KIB 1
#endif
kernel void hungry(global int* x) {
  local int tile[KIB * 256];
  int t = get_local_id(0), i = get_global_id(0);
  tile[t] = x[i];
  x[i] = 3 * tile[t] + 1;
}

// launch: stream<<<16, 256>>>(x = iota(4096))
kernel void stream(global int* x) {
  int i = get_global_id(0);
  x[i] = 3 * x[i] + 1;
}

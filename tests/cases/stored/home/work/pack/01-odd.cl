// launch: odd<<<1, 32>>>(x = random(32, 0, 100), every = 2)
kernel void odd(global int* x, int every) {
  int i = get_global_id(0);
  x[i] += 100 * (i % every == 1);
  x[i] *= 2;
}

// launch: sieve<<<1, 1>>>(x, y, blocks)
kernel void sieve(global const int* x, global int* y, int blocks) {
  int place = 0;
  for (int i = 0; i < 32 * blocks; i++)
    if (x[i] > 0) y[place++] = x[i];
}

// launch: odd_even<<<1, 64>>>(x = random(64, 1, 100))
kernel void odd_even(global float* x) {
  int t = get_local_id(0);
  int i = t % 32 * 2 + t / 32;
  if (i % 2 == 0)
    x[i] = sin(x[i]);
  else
    x[i] = sqrt(x[i]);
}

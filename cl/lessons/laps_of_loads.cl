// launch: laps_of_loads<<<1, 8>>>(x = iota(256))
kernel void laps_of_loads(global int* x) {
  int i = get_local_id(0), sum = 0;
  for (int lap = 0; lap < 2; lap++)
    sum = x[64 * lap + i] + 5 * (3 * sum + lap);
  x[i] = sum;
}

// launch: busy<<<600, 1024>>>(x = zeros(614400), laps = 12)
kernel void busy(global int* x, int laps) {
  int i = get_global_id(0);
  for (int j = 0; j < laps; j++) x[i] += j;
}

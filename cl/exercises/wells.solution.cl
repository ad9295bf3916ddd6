// let: house = random(256, 0, 100000), well = random(64, 0, 100000), nearest = zeros(256)
// launch: wells<<<2, 32>>>(house, well, nearest)
kernel void wells(global const int* house, global const int* well, global int* nearest) {
  int t = get_global_id(0);
  int here[4], best[4];
  for (int i = 0; i < 4; i++) {
    here[i] = house[t + 64 * i];
    best[i] = 1000000;
  }
  for (int w = 0; w < 64; w++) {
    int there = well[w];
    for (int i = 0; i < 4; i++) best[i] = min(best[i], (int)abs(here[i] - there));
  }
  for (int i = 0; i < 4; i++) nearest[t + 64 * i] = best[i];
}

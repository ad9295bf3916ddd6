// let: house = random(256, 0, 100000), well = random(64, 0, 100000), nearest = zeros(256)
// launch: wells<<<4, 64>>>(house, well, nearest)
kernel void wells(global const int* house, global const int* well, global int* nearest) {
  int t = get_global_id(0);
  int here = house[t];
  int best = 1000000;
  for (int w = 0; w < 64; w++) {
    int there = well[w];
    best = min(best, (int)abs(here - there));
  }
  nearest[t] = best;
}

// launch: smooth<<<1, 128>>>(x = random(128, 0, 1000))
kernel void smooth(global int* x) {
  local int tile[128];
  int t = get_local_id(0);
  tile[t] = x[t];
  for (int round = 0; round < 3; round++) {
    int left = tile[(t + 127) % 128];
    tile[t] += left;
  }
  x[t] = tile[t];
}

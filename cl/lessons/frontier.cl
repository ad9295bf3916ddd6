// launch: search<<<1, (32, 12)>>>(level = zeros((14, 34)), busy = zeros((12, 32)), rounds = 5)
kernel void search(global int* level, global int* busy, int rounds) {
  int x = get_local_id(0), y = get_local_id(1);
  global int* here = &level[(y + 1) * 34 + x + 1];
  *here = x == 14 && y == 5;
  for (int now = 1; now <= rounds; now++) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    int nearby = here[-1] | here[1] | here[-34] | here[34];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (nearby && !*here) {
      *here = now + 1;
      if (now == rounds) busy[y * 32 + x] = 1;
    }
  }
}

// launch: scan<<<1, WIDTH>>>(x = fill((BLOCKS, WIDTH), 1))
#ifndef BLOCKS
#define BLOCKS 4
#endif
#ifndef WIDTH
#define WIDTH 8
#endif
kernel void scan(global int* x) {
  local int s[WIDTH];
  int t = get_local_id(0), before = 0;
  for (int i = t; i < BLOCKS * WIDTH; i += WIDTH) {
    s[t] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 1; d < WIDTH; d *= 2) {
      int left = t >= d ? s[t - d] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      s[t] += left;
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    x[i] = before + s[t];
    before += s[WIDTH - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

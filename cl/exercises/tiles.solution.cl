// launch: tiles<<<(2, 2), (16, 16)>>>(a = random(1024, 0, 10), b = random(1024, 0, 10), c = zeros(1024))
kernel void tiles(global int* a, global int* b, global int* c) {
  int x = get_local_id(0), y = get_local_id(1);
  int col = 16 * get_group_id(0) + x, row = 16 * get_group_id(1) + y;
  int sum = 0;
  local int left[16][16], right[16][16];
  for (int base = 0; base < 32; base += 16) {
    left[y][x] = a[row * 32 + base + x];
    right[y][x] = b[(base + y) * 32 + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * 32 + col] = sum;
}

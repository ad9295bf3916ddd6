// launch: tiles<<<(2, 2), (16, 16)>>>(a = random(1024, 0, 10), b = random(1024, 0, 10), c = zeros(1024))
kernel void tiles(global int* a, global int* b, global int* c) {
  int x = get_local_id(0), y = get_local_id(1);
  int col = 16 * get_group_id(0) + x, row = 16 * get_group_id(1) + y;
  int sum = 0;
  for (int k = 0; k < 32; k++) sum += a[row * 32 + k] * b[k * 32 + col];
  c[row * 32 + col] = sum;
}

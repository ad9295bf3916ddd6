// launch: box<<<(2, 2), (16, 16)>>>(in = random((36, 36), 0, 100), out = zeros((32, 32)))
kernel void box(global const int* in, global int* out) {
  int x = get_local_id(0), y = get_local_id(1);
  int left = 16 * get_group_id(0), top = 16 * get_group_id(1);
  int sum = 0;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++)
      sum += in[(top + y + dy) * 36 + left + x + dx];
  out[(top + y) * 32 + left + x] = sum;
}

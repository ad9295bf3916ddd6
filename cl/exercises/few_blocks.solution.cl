// launch: few_blocks<<<2, 64>>>(n = 1000, x = random(1000, 1, 100))
// launch: few_blocks<<<3, 32>>>(n = 500, x)
kernel void few_blocks(int n, global int* x) {
  int first = get_global_id(0);
  for (int i = first; i < n; i += get_global_size(0)) x[i] = x[i] * x[i] + 1;
}

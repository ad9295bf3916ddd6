// launch: few_blocks<<<2, 64>>>(n = 1000, x = random(1000, 1, 100))
// launch: few_blocks<<<3, 32>>>(n = 500, x)
kernel void few_blocks(int n, global int* x) {
  int i = get_global_id(0);
  if (i < n) x[i] = x[i] * x[i] + 1;
}

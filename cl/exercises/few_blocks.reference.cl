// launch: few_blocks<<<1, 1>>>(n = 1000, x = random(1000, 1, 100))
// launch: few_blocks<<<1, 1>>>(n = 500, x)
kernel void few_blocks(int n, global int* x) {
  for (int i = 0; i < n; i++) x[i] = x[i] * x[i] + 1;
}

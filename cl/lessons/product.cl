// launch: product<<<(2, 2), (16, 16)>>>(a = iota(1024), b = iota(1024), c = zeros(1024))
kernel void product(global int* a, global int* b, global int* c) {
  int col = get_global_id(0);
  int row = get_global_id(1);
  int sum = 0;
  for (int k = 0; k < 32; k++)
    sum += a[row * 32 + k] * b[k * 32 + col]; // @load
  c[row * 32 + col] = sum;
}

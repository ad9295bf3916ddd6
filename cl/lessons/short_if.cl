// launch: short_if<<<1, 32>>>(x = iota(32))
kernel void short_if(global int* x) {
  int i = get_global_id(0);
  int v = x[i];
  if (i % 2 == 0) // @test
    v *= 3;
  else
    v += 7;
  x[i] = v; // @after
}

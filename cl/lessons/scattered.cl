// launch: scattered<<<1, 32>>>(x = random(32, 0, 100))
kernel void scattered(global int* x) {
  int i = get_global_id(0);
  if (x[i] < 30) // @test
    x[i] *= 9; // @rare
  x[i] += 1; // @after
}

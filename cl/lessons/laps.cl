// launch: laps<<<1, 32>>>(x = iota(32))
kernel void laps(global int* x) {
  int i = get_local_id(0);
  int left = i % 4;
  while (left-- > 0) // @test
    x[i] *= 2; // @body
  x[i] += 1; // @after
}

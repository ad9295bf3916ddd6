// launch: odd<<<1, 32>>>(x = random(32, 0, 100), every = 2)
kernel void odd(global int* x, int every) {
  int i = get_global_id(0);
  if (i % every == 1) // @test
    x[i] += 100; // @odd
  x[i] *= 2;
}

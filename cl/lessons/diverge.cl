// launch: diverge<<<1, 64>>>(x = iota(64))
#define grow(v) tgamma(v / 16 + 2)
#define shrink(v) atan2(v, 3.0f)

kernel void diverge(global float* x) {
  int i = get_global_id(0);
  if (i % 2 == 0) { // @test
    x[i] = grow(x[i]); // @even
  } else {
    x[i] = shrink(x[i]); // @odd
  }
  x[i] += 1; // @after
}

// launch: by_warp<<<1, 64>>>(x = iota(64))
#define grow(v) tgammaf(v / 16 + 2)
#define shrink(v) atan2f(v, 3.0f)

__global__ void by_warp(float* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i / 32 % 2 == 0) { // @test
    x[i] = grow(x[i]); // @even
  } else {
    x[i] = shrink(x[i]); // @odd
  }
  x[i] += 1; // @after
}

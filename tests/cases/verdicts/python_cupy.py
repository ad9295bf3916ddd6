import cupy as cp

twice = cp.RawKernel(r'''
extern "C" __global__ void twice(int* x) {
  x[threadIdx.x] *= 2;
}
''', 'twice')
x = cp.arange(32, dtype=cp.int32)
twice((1,), (32,), (x,))

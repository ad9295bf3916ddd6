/* CUDA's qualifiers. In a `.cu` file they stay as they are written, for warpscope to find the device code by. */
#pragma once

#ifdef __CUDACC__
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __constant__ __constant__
#define __managed__ __managed__
#else
#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#endif

#define __shared__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __noinline__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDART_CB
#define CUDARTAPI

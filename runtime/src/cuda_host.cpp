// What only the host code of a `.cu` file refers to. It is an object of its own, so that other programs need no libm.

#include <warpscope/cuda_host_math.h>
#include <warpscope/cuda_stubs.h>

const uint3 threadIdx = {}, blockIdx = {};
const dim3 blockDim, gridDim;
const int warpSize = 32;

// MinGW's linker does not find a weak function in a library. Its C library has none of these.
#ifdef _WIN32
#define WEAK
#else
#define WEAK __attribute__((weak))
#endif

#define DEFINE_WEAKLY(name, value) \
    extern "C" WEAK double name(double x) WARPSCOPE_AS_IN_LIBC { return value; } \
    extern "C" WEAK float name##f(float x) WARPSCOPE_AS_IN_LIBC { return name((double)x); }
WARPSCOPE_HOST_MATH(DEFINE_WEAKLY)

/* Complex numbers, as the host has them. */
#pragma once

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define WARPSCOPE_COMPLEX(f, T, C) \
    static __inline__ C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); } \
    static __inline__ T cuCreal##f(C a) { return a.x; } \
    static __inline__ T cuCimag##f(C a) { return a.y; } \
    static __inline__ T cuCabs##f(C a) { return hypot##f(a.x, a.y); } \
    static __inline__ C cuConj##f(C a) { return make_##C(a.x, -a.y); } \
    static __inline__ C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); } \
    static __inline__ C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); } \
    static __inline__ C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    static __inline__ C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); } \
    static __inline__ C cuCdiv##f(C a, C b) { \
        const T length = cuCabs##f(b); \
        const C turned = cuCmul##f(a, make_##C(b.x / length, -b.y / length)); \
        return make_##C(turned.x / length, turned.y / length); \
    }
WARPSCOPE_COMPLEX(f, float, cuFloatComplex)
WARPSCOPE_COMPLEX(, double, cuDoubleComplex)
#undef WARPSCOPE_COMPLEX

static __inline__ cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
static __inline__ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
static __inline__ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2(a.x, a.y); }

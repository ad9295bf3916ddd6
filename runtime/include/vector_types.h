/* CUDA's short vectors and `dim3`, laid out as in cl/library/cuda.h. */
#pragma once

#include "warpscope/cuda_qualifiers.h"

#define WARPSCOPE_VECTORS(name, T) \
    typedef struct name##1 { T x; } name##1; \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2; \
    typedef struct name##3 { T x, y, z; } name##3; \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
    static __inline__ name##1 make_##name##1(T x) { name##1 made = {x}; return made; } \
    static __inline__ name##2 make_##name##2(T x, T y) { name##2 made = {x, y}; return made; } \
    static __inline__ name##3 make_##name##3(T x, T y, T z) { name##3 made = {x, y, z}; return made; } \
    static __inline__ name##4 make_##name##4(T x, T y, T z, T w) { name##4 made = {x, y, z, w}; return made; }
WARPSCOPE_VECTORS(char, signed char)
WARPSCOPE_VECTORS(uchar, unsigned char)
WARPSCOPE_VECTORS(short, short)
WARPSCOPE_VECTORS(ushort, unsigned short)
WARPSCOPE_VECTORS(int, int)
WARPSCOPE_VECTORS(uint, unsigned)
WARPSCOPE_VECTORS(long, long)
WARPSCOPE_VECTORS(ulong, unsigned long)
WARPSCOPE_VECTORS(longlong, long long)
WARPSCOPE_VECTORS(ulonglong, unsigned long long)
WARPSCOPE_VECTORS(float, float)
WARPSCOPE_VECTORS(double, double)
#undef WARPSCOPE_VECTORS

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep) {}
    constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
    constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

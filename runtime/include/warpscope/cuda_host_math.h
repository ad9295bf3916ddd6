/* What a `.cu` file's host code has without including anything: the headers that nvcc brings, and CUDA's own math. */
#pragma once

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <new>

/* These are templates, so that a program's own `min` or `max` wins over them and does not clash. */
#define WARPSCOPE_MIN_MAX(A, B, Result) \
    template <class = void> Result min(A first, B second) { return (Result)first < (Result)second ? first : second; } \
    template <class = void> Result max(A first, B second) { return (Result)first > (Result)second ? first : second; }
#define WARPSCOPE_INTEGER_MIN_MAX(T) \
    WARPSCOPE_MIN_MAX(T, T, T) \
    WARPSCOPE_MIN_MAX(unsigned T, unsigned T, unsigned T) \
    WARPSCOPE_MIN_MAX(T, unsigned T, unsigned T) \
    WARPSCOPE_MIN_MAX(unsigned T, T, unsigned T)
WARPSCOPE_INTEGER_MIN_MAX(int)
WARPSCOPE_INTEGER_MIN_MAX(long)
WARPSCOPE_INTEGER_MIN_MAX(long long)
#undef WARPSCOPE_INTEGER_MIN_MAX
#undef WARPSCOPE_MIN_MAX

#define WARPSCOPE_FLOAT_MIN_MAX(A, B, Result) \
    template <class = void> Result min(A first, B second) { return std::fmin((Result)first, (Result)second); } \
    template <class = void> Result max(A first, B second) { return std::fmax((Result)first, (Result)second); }
WARPSCOPE_FLOAT_MIN_MAX(float, float, float)
WARPSCOPE_FLOAT_MIN_MAX(double, double, double)
WARPSCOPE_FLOAT_MIN_MAX(float, double, double)
WARPSCOPE_FLOAT_MIN_MAX(double, float, double)
#undef WARPSCOPE_FLOAT_MIN_MAX

static inline unsigned umin(unsigned first, unsigned second) { return min(first, second); }
static inline unsigned umax(unsigned first, unsigned second) { return max(first, second); }

/* The runtime defines these weakly, since a newer C library has some of them, and a program may bring its own. */
#ifdef __GLIBC__
#define WARPSCOPE_AS_IN_LIBC noexcept
#else
#define WARPSCOPE_AS_IN_LIBC
#endif
#define WARPSCOPE_HOST_MATH(ROW) \
    ROW(rsqrt, 1 / sqrt(x)) \
    ROW(rcbrt, 1 / cbrt(x)) \
    ROW(sinpi, sin(M_PI * fmod(x, 2))) \
    ROW(cospi, cos(M_PI * fmod(x, 2))) \
    ROW(normcdf, erfc(-x * M_SQRT1_2) / 2)
#define WARPSCOPE_DECLARE(name, value) \
    extern "C" double name(double) WARPSCOPE_AS_IN_LIBC; \
    extern "C" float name##f(float) WARPSCOPE_AS_IN_LIBC; \
    static inline float name(float x) { return name##f(x); }
WARPSCOPE_HOST_MATH(WARPSCOPE_DECLARE)
#undef WARPSCOPE_DECLARE

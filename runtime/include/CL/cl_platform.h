// The host's names for OpenCL C's numbers and vectors, and the macros that other OpenCL headers rely on.
#pragma once

#include <float.h>
#include <stddef.h>
#include <stdint.h>
// Programs count on the usual header to bring these in, and with them <stdlib.h>.
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#define CL_VERSION_1_0 1
#if CL_TARGET_OPENCL_VERSION >= 110
#define CL_VERSION_1_1 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 120
#define CL_VERSION_1_2 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 200
#define CL_VERSION_2_0 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 210
#define CL_VERSION_2_1 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 220
#define CL_VERSION_2_2 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 300
#define CL_VERSION_3_0 1
#endif

// Bindings decorate their declarations with these. No call is marked as deprecated, since courses use the old ones.
#define CL_API_ENTRY
#define CL_API_CALL
#define CL_CALLBACK
#define CL_API_SUFFIX__VERSION_1_0
#define CL_API_SUFFIX__VERSION_1_1
#define CL_API_SUFFIX__VERSION_1_2
#define CL_API_SUFFIX__VERSION_2_0
#define CL_API_SUFFIX__VERSION_2_1
#define CL_API_SUFFIX__VERSION_2_2
#define CL_API_SUFFIX__VERSION_3_0
#define CL_API_PREFIX__VERSION_1_0_DEPRECATED
#define CL_API_SUFFIX__VERSION_1_0_DEPRECATED
#define CL_API_PREFIX__VERSION_1_1_DEPRECATED
#define CL_API_SUFFIX__VERSION_1_1_DEPRECATED
#define CL_API_PREFIX__VERSION_1_2_DEPRECATED
#define CL_API_SUFFIX__VERSION_1_2_DEPRECATED
#define CL_API_PREFIX__VERSION_2_0_DEPRECATED
#define CL_API_SUFFIX__VERSION_2_0_DEPRECATED
#define CL_API_PREFIX__VERSION_2_1_DEPRECATED
#define CL_API_SUFFIX__VERSION_2_1_DEPRECATED
#define CL_API_PREFIX__VERSION_2_2_DEPRECATED
#define CL_API_SUFFIX__VERSION_2_2_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_1_0
#define CL_EXT_SUFFIX__VERSION_1_1
#define CL_EXT_SUFFIX__VERSION_1_2
#define CL_EXT_SUFFIX__VERSION_2_0
#define CL_EXT_SUFFIX__VERSION_2_1
#define CL_EXT_SUFFIX__VERSION_2_2
#define CL_EXT_SUFFIX__VERSION_3_0
#define CL_EXT_PREFIX__VERSION_1_0_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_1_0_DEPRECATED
#define CL_EXT_PREFIX__VERSION_1_1_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_1_1_DEPRECATED
#define CL_EXT_PREFIX__VERSION_1_2_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_1_2_DEPRECATED
#define CL_EXT_PREFIX__VERSION_2_0_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_2_0_DEPRECATED
#define CL_EXT_PREFIX__VERSION_2_1_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_2_1_DEPRECATED
#define CL_EXT_PREFIX__VERSION_2_2_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_2_2_DEPRECATED

typedef int8_t cl_char;
typedef uint8_t cl_uchar;
typedef int16_t cl_short;
typedef uint16_t cl_ushort;
typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef int64_t cl_long;
typedef uint64_t cl_ulong;
typedef uint16_t cl_half;
typedef float cl_float;
typedef double cl_double;

#define CL_CHAR_BIT 8
#define CL_SCHAR_MAX 127
#define CL_SCHAR_MIN (-127 - 1)
#define CL_CHAR_MAX CL_SCHAR_MAX
#define CL_CHAR_MIN CL_SCHAR_MIN
#define CL_UCHAR_MAX 255
#define CL_SHRT_MAX 32767
#define CL_SHRT_MIN (-32767 - 1)
#define CL_USHRT_MAX 65535
#define CL_INT_MAX 2147483647
#define CL_INT_MIN (-2147483647 - 1)
#define CL_UINT_MAX 0xFFFFFFFFU
#define CL_LONG_MAX ((cl_long)0x7FFFFFFFFFFFFFFFLL)
#define CL_LONG_MIN (-CL_LONG_MAX - 1)
#define CL_ULONG_MAX ((cl_ulong)0xFFFFFFFFFFFFFFFFULL)
#define CL_FLT_DIG FLT_DIG
#define CL_FLT_MANT_DIG FLT_MANT_DIG
#define CL_FLT_MAX_10_EXP FLT_MAX_10_EXP
#define CL_FLT_MAX_EXP FLT_MAX_EXP
#define CL_FLT_MIN_10_EXP FLT_MIN_10_EXP
#define CL_FLT_MIN_EXP FLT_MIN_EXP
#define CL_FLT_MAX FLT_MAX
#define CL_FLT_MIN FLT_MIN
#define CL_FLT_EPSILON FLT_EPSILON
#define CL_DBL_DIG DBL_DIG
#define CL_DBL_MANT_DIG DBL_MANT_DIG
#define CL_DBL_MAX_10_EXP DBL_MAX_10_EXP
#define CL_DBL_MAX_EXP DBL_MAX_EXP
#define CL_DBL_MIN_10_EXP DBL_MIN_10_EXP
#define CL_DBL_MIN_EXP DBL_MIN_EXP
#define CL_DBL_MAX DBL_MAX
#define CL_DBL_MIN DBL_MIN
#define CL_DBL_EPSILON DBL_EPSILON
#define CL_MAXFLOAT FLT_MAX
#define CL_INFINITY __builtin_inff()
#define CL_HUGE_VALF __builtin_huge_valf()
#define CL_HUGE_VAL __builtin_huge_val()
#define CL_NAN __builtin_nanf("")
#define CL_M_E 2.718281828459045
#define CL_M_PI 3.141592653589793
#define CL_M_SQRT2 1.4142135623730951
#define CL_M_E_F ((float)CL_M_E)
#define CL_M_PI_F ((float)CL_M_PI)
#define CL_M_SQRT2_F ((float)CL_M_SQRT2)

// A vector is aligned to its size. Its parts have the names that a kernel gives them, and `s` is all of them.
#define CL_HAS_NAMED_VECTOR_FIELDS 1
#define CL_HAS_HI_LO_VECTOR_FIELDS 1
#define WS_VECTOR(T, length, Half, first_names, numbered_names) \
    typedef union { \
        T s[length] __attribute__((aligned(length * sizeof(T)))); \
        __extension__ struct { T first_names; }; \
        __extension__ struct { T numbered_names; }; \
        __extension__ struct { Half lo, hi; }; \
    } T##length;
#define WS_XY x, y
#define WS_XYZW x, y, z, w
#define WS_2_NAMES s0, s1
#define WS_4_NAMES WS_2_NAMES, s2, s3
#define WS_8_NAMES WS_4_NAMES, s4, s5, s6, s7
#define WS_16_NAMES WS_8_NAMES, s8, s9, sA, sB, sC, sD, sE, sF
#define WS_VECTORS(T) \
    WS_VECTOR(T, 2, T, WS_XY, WS_2_NAMES) \
    WS_VECTOR(T, 4, T##2, WS_XYZW, WS_4_NAMES) \
    WS_VECTOR(T, 8, T##4, WS_XYZW, WS_8_NAMES) \
    WS_VECTOR(T, 16, T##8, WS_XYZW, WS_16_NAMES) \
    typedef T##4 T##3;
WS_VECTORS(cl_char)
WS_VECTORS(cl_uchar)
WS_VECTORS(cl_short)
WS_VECTORS(cl_ushort)
WS_VECTORS(cl_int)
WS_VECTORS(cl_uint)
WS_VECTORS(cl_long)
WS_VECTORS(cl_ulong)
WS_VECTORS(cl_half)
WS_VECTORS(cl_float)
WS_VECTORS(cl_double)

/* The host's side of `half` and `bfloat16`: the same bits as on the device, rounded the same way. */
#pragma once

#include <math.h>

#include "../vector_types.h"

namespace __warpscope {

enum Rounding { TO_NEAREST, TOWARD_ZERO, UP, DOWN };

/* A float of 16 bits, of which one is the sign and `FRACTION_BITS` follow the exponent. */
template <int FRACTION_BITS> struct SixteenBits {
    enum {
        SIGN = 0x8000,
        QUIET_NAN = 0x7fff,
        IMPLICIT_ONE = 1 << FRACTION_BITS,
        INFINITE = QUIET_NAN - (IMPLICIT_ONE - 1),
        /* The exponent of the least normal number. */
        LEAST_EXPONENT = 2 - (1 << (14 - FRACTION_BITS))
    };

    static unsigned short encode(double value, Rounding rounding = TO_NEAREST) {
        if (value != value) return QUIET_NAN;
        const int sign = __builtin_signbit(value) ? SIGN : 0;
        const double size = fabs(value);
        if (size == 0) return sign;
        if (__builtin_isinf(size)) return sign | INFINITE;

        const int exponent = ilogb(size) < LEAST_EXPONENT ? (int)LEAST_EXPONENT : ilogb(size);
        const double units = ldexp(size, FRACTION_BITS - exponent);
        const bool is_outward = rounding == (sign ? DOWN : UP);
        const double rounded = rounding == TO_NEAREST ? nearbyint(units) : is_outward ? ceil(units) : floor(units);
        /* The implicit one, and any carry from rounding, add themselves to the exponent. */
        const int bits = (exponent - LEAST_EXPONENT) * IMPLICIT_ONE + (int)rounded;
        if (bits < INFINITE) return sign | bits;
        return sign | (rounding == TO_NEAREST || is_outward ? INFINITE : INFINITE - 1);
    }

    static float decode(unsigned short bits) {
        const int size = bits & ~SIGN;
        if (size > INFINITE) return NAN;
        const int field = size >> FRACTION_BITS;
        const int steps = field == 0 ? 0 : field - 1;
        const float units = size - steps * IMPLICIT_ONE;
        const float value = size == INFINITE ? INFINITY : ldexpf(units, LEAST_EXPONENT + steps - FRACTION_BITS);
        return bits & SIGN ? -value : value;
    }
};

/* CUDA's conversions to an integer saturate, and give 0 for a NaN. */
inline double saturated(double value, double least, double most) {
    return value != value ? 0 : fmin(fmax(value, least), most);
}

}

#define WARPSCOPE_ROUNDINGS(ROW, ...) \
    ROW(rn, TO_NEAREST, nearbyint, __VA_ARGS__) \
    ROW(rz, TOWARD_ZERO, trunc, __VA_ARGS__) \
    ROW(ru, UP, ceil, __VA_ARGS__) \
    ROW(rd, DOWN, floor, __VA_ARGS__)
#define WARPSCOPE_FROM(ending, rounding, round, H, name, other, T) \
    inline H __##other##2##name##_##ending(T x) { return H##_raw{H::Format::encode(x, __warpscope::rounding)}; }
#define WARPSCOPE_TO(ending, rounding, round, H, name, other, T, least, most) \
    inline T __##name##2##other##_##ending(H x) { return (T)__warpscope::saturated(round((float)x), least, most); }
#define WARPSCOPE_INTEGER(H, name, other, T, least, most) \
    WARPSCOPE_ROUNDINGS(WARPSCOPE_FROM, H, name, other, T) \
    WARPSCOPE_ROUNDINGS(WARPSCOPE_TO, H, name, other, T, least, most)

/* A double holds the exact result nearly enough that rounding it again changes nothing. */
#define WARPSCOPE_ARITHMETIC(H, H2, name, op) \
    inline H operator op(const H& a, const H& b) { return (double)(float)a op (float)b; } \
    inline H& operator op##=(H& a, const H& b) { return a = a op b; } \
    inline H2 operator op(const H2& a, const H2& b) { return H2(a.x op b.x, a.y op b.y); } \
    inline H2& operator op##=(H2& a, const H2& b) { return a = a op b; } \
    inline H __h##name(H a, H b) { return a op b; } \
    inline H2 __h##name##2(H2 a, H2 b) { return a op b; }
#define WARPSCOPE_RELATION(H, H2, name, op) \
    inline bool operator op(const H& a, const H& b) { return (float)a op (float)b; } \
    inline bool __h##name(H a, H b) { return a op b; } \
    inline bool __hb##name##2(H2 a, H2 b) { return a.x op b.x && a.y op b.y; }

#define WARPSCOPE_SIXTEEN_BITS(H, H2, name, fraction_bits) \
    struct H##_raw { \
        unsigned short x; \
    }; \
    struct H { \
        typedef __warpscope::SixteenBits<fraction_bits> Format; \
        H() = default; \
        constexpr H(H##_raw raw) : __x(raw.x) {} \
        H(double value) : __x(Format::encode(value)) {} \
        operator float() const { return Format::decode(__x); } \
        operator H##_raw() const { return {__x}; } \
        unsigned short __x; \
    }; \
    struct __align__(4) H2 { \
        H2() = default; \
        constexpr H2(H x, H y) : x(x), y(y) {} \
        H x, y; \
    }; \
    inline H __float2##name(float x) { return x; } \
    inline H __double2##name(double x) { return x; } \
    inline float __##name##2float(H x) { return x; } \
    WARPSCOPE_ROUNDINGS(WARPSCOPE_FROM, H, name, float, float) \
    WARPSCOPE_INTEGER(H, name, short, short, -32768.0, 32767.0) \
    WARPSCOPE_INTEGER(H, name, ushort, unsigned short, 0.0, 65535.0) \
    WARPSCOPE_INTEGER(H, name, int, int, -2147483648.0, 2147483647.0) \
    WARPSCOPE_INTEGER(H, name, uint, unsigned, 0.0, 4294967295.0) \
    inline short __##name##_as_short(H x) { return (short)x.__x; } \
    inline unsigned short __##name##_as_ushort(H x) { return x.__x; } \
    inline H __short_as_##name(short x) { return H##_raw{(unsigned short)x}; } \
    inline H __ushort_as_##name(unsigned short x) { return H##_raw{x}; } \
    inline H2 make_##name##2(H x, H y) { return H2(x, y); } \
    inline H2 __halves2##name##2(H x, H y) { return H2(x, y); } \
    inline H2 __##name##2##name##2(H x) { return H2(x, x); } \
    inline H2 __float2##name##2_rn(float x) { return H2(x, x); } \
    inline H2 __floats2##name##2_rn(float x, float y) { return H2(x, y); } \
    inline H2 __float22##name##2_rn(float2 a) { return H2(a.x, a.y); } \
    inline float2 __##name##22float2(H2 a) { return make_float2(a.x, a.y); } \
    inline H __low2##name(H2 a) { return a.x; } \
    inline H __high2##name(H2 a) { return a.y; } \
    inline float __low2float(H2 a) { return a.x; } \
    inline float __high2float(H2 a) { return a.y; } \
    WARPSCOPE_ARITHMETIC(H, H2, add, +) \
    WARPSCOPE_ARITHMETIC(H, H2, sub, -) \
    WARPSCOPE_ARITHMETIC(H, H2, mul, *) \
    WARPSCOPE_ARITHMETIC(H, H2, div, /) \
    WARPSCOPE_RELATION(H, H2, eq, ==) \
    WARPSCOPE_RELATION(H, H2, ne, !=) \
    WARPSCOPE_RELATION(H, H2, lt, <) \
    WARPSCOPE_RELATION(H, H2, le, <=) \
    WARPSCOPE_RELATION(H, H2, gt, >) \
    WARPSCOPE_RELATION(H, H2, ge, >=) \
    inline H operator-(const H& a) { return -(float)a; } \
    inline H __hneg(H a) { return -a; } \
    inline H __habs(H a) { return fabsf(a); } \
    inline H __hmax(H a, H b) { return fmaxf(a, b); } \
    inline H __hmin(H a, H b) { return fminf(a, b); } \
    inline bool __hisnan(H a) { return a != a; } \
    inline int __hisinf(H a) { return __builtin_isinf_sign((float)a); }

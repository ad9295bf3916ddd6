// cuda_fp16.h and cuda_bf16.h. The two scalar types are the front end's own, and round after each operation.

#define CONVERSIONS(H, name, other, T) \
    H __##other##2##name##_rn(T x) { return x; } \
    H __##other##2##name##_rz(T x) { return __ws_convert_##name##_rtz(x); } \
    H __##other##2##name##_ru(T x) { return __ws_convert_##name##_rtp(x); } \
    H __##other##2##name##_rd(T x) { return __ws_convert_##name##_rtn(x); }
#define INTEGER_CONVERSIONS(H, name, other, T, opencl) \
    CONVERSIONS(H, name, other, T) \
    T __##name##2##other##_rn(H x) { return __ws_convert_##opencl##_sat_rte(x); } \
    T __##name##2##other##_rz(H x) { return __ws_convert_##opencl##_sat_rtz(x); } \
    T __##name##2##other##_ru(H x) { return __ws_convert_##opencl##_sat_rtp(x); } \
    T __##name##2##other##_rd(H x) { return __ws_convert_##opencl##_sat_rtn(x); }

// Each of these defines a function of one value, and the same for each of a pair.
#define FUNCTION(H, H2, name, result) \
    H h##name(H h) { float x = h; return result; } \
    H2 h2##name(H2 a) { return H2(h##name(a.x), h##name(a.y)); }
#define UNARY(H, H2, name, result) \
    H __h##name(H a) { return result; } \
    H2 __h##name##2(H2 a) { return H2(__h##name(a.x), __h##name(a.y)); }
#define BINARY(H, H2, name, ending, result) \
    H __h##name##ending(H a, H b) { return result; } \
    H2 __h##name##2##ending(H2 a, H2 b) { return H2(__h##name##ending(a.x, b.x), __h##name##ending(a.y, b.y)); }
#define TERNARY(H, H2, name, ending, result) \
    H __h##name##ending(H a, H b, H c) { return result; } \
    H2 __h##name##2##ending(H2 a, H2 b, H2 c) { \
        return H2(__h##name##ending(a.x, b.x, c.x), __h##name##ending(a.y, b.y, c.y)); \
    }
#define ARITHMETIC(H, H2, name, op) \
    BINARY(H, H2, name, , a op b) \
    BINARY(H, H2, name, _rn, a op b) \
    BINARY(H, H2, name, _sat, __saturatef(a op b)) \
    H2 operator op(H2 a, H2 b) { return H2(a.x op b.x, a.y op b.y); } \
    H2& operator op##=(H2& a, H2 b) { a = a op b; return a; }
#define RELATION(H, H2, name, test) \
    bool __h##name(H a, H b) { return test; } \
    H2 __h##name##2(H2 a, H2 b) { return H2(__h##name(a.x, b.x), __h##name(a.y, b.y)); } \
    bool __hb##name##2(H2 a, H2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    uint __h##name##2_mask(H2 a, H2 b) { return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; }
#define RELATIONS(H, H2, name, op, test) \
    RELATION(H, H2, name, test) \
    RELATION(H, H2, name##u, test || a != a || b != b) \
    bool operator op(H2 a, H2 b) { return __hb##name##2(a, b); }
#define SHUFFLE(H2, name) \
    H2 name(uint mask, H2 pair, int operand, int width = warpSize) { \
        return __ws_pair_of<H2>(name(mask, __ws_bits_of_pair(pair), operand, width)); \
    }

template <class H2> uint __ws_bits_of_pair(H2 pair) {
    return __ws_as_ushort(pair.x) | (uint)__ws_as_ushort(pair.y) << 16;
}
template <class H2> H2 __ws_pair_of(uint bits) {
    decltype(H2().x) model = 0;
    return H2(__ws_reinterpret(model, (ushort)bits), __ws_reinterpret(model, (ushort)(bits >> 16)));
}

#define SIXTEEN_BITS(H, H2, name, quiet_nan) \
    struct __align__(4) H2 { \
        H x, y; \
        H2() = default; \
        H2(H x, H y) : x(x), y(y) {} \
    }; \
    H2 make_##name##2(H x, H y) { return H2(x, y); } \
    H __float2##name(float x) { return x; } \
    H __double2##name(double x) { return x == x ? H(x) : __ws_reinterpret(H(), (ushort)quiet_nan); } \
    float __##name##2float(H x) { return x; } \
    CONVERSIONS(H, name, float, float) \
    INTEGER_CONVERSIONS(H, name, short, short, short) \
    INTEGER_CONVERSIONS(H, name, ushort, ushort, ushort) \
    INTEGER_CONVERSIONS(H, name, int, int, int) \
    INTEGER_CONVERSIONS(H, name, uint, uint, uint) \
    INTEGER_CONVERSIONS(H, name, ll, long long, long) \
    INTEGER_CONVERSIONS(H, name, ull, unsigned long long, ulong) \
    short __##name##_as_short(H x) { return __ws_as_short(x); } \
    ushort __##name##_as_ushort(H x) { return __ws_as_ushort(x); } \
    H __short_as_##name(short x) { return __ws_reinterpret(H(), x); } \
    H __ushort_as_##name(ushort x) { return __ws_reinterpret(H(), x); } \
    \
    H2 __float2##name##2_rn(float x) { return H2(x, x); } \
    H2 __floats2##name##2_rn(float x, float y) { return H2(x, y); } \
    H2 __float22##name##2_rn(float2 a) { return H2(a.x, a.y); } \
    float2 __##name##22float2(H2 a) { return {(float)a.x, (float)a.y}; } \
    H2 __##name##2##name##2(H x) { return H2(x, x); } \
    H2 __halves2##name##2(H x, H y) { return H2(x, y); } \
    H __low2##name(H2 a) { return a.x; } \
    H __high2##name(H2 a) { return a.y; } \
    float __low2float(H2 a) { return a.x; } \
    float __high2float(H2 a) { return a.y; } \
    H2 __low2##name##2(H2 a) { return H2(a.x, a.x); } \
    H2 __high2##name##2(H2 a) { return H2(a.y, a.y); } \
    H2 __lows2##name##2(H2 a, H2 b) { return H2(a.x, b.x); } \
    H2 __highs2##name##2(H2 a, H2 b) { return H2(a.y, b.y); } \
    H2 __lowhigh2highlow(H2 a) { return H2(a.y, a.x); } \
    \
    ARITHMETIC(H, H2, add, +) \
    ARITHMETIC(H, H2, sub, -) \
    ARITHMETIC(H, H2, mul, *) \
    ARITHMETIC(H, H2, div, /) \
    H2 __h2div(H2 a, H2 b) { return a / b; } \
    UNARY(H, H2, neg, -a) \
    UNARY(H, H2, abs, __ws_fabs(a)) \
    H2 operator-(H2 a) { return __hneg2(a); } \
    H2 operator+(H2 a) { return a; } \
    BINARY(H, H2, max, , __ws_fmax(a, b)) \
    BINARY(H, H2, min, , __ws_fmin(a, b)) \
    BINARY(H, H2, max, _nan, a != a || b != b ? H(NAN) : __ws_fmax(a, b)) \
    BINARY(H, H2, min, _nan, a != a || b != b ? H(NAN) : __ws_fmin(a, b)) \
    TERNARY(H, H2, fma, , __ws_fma(a, b, c)) \
    TERNARY(H, H2, fma, _sat, __saturatef(__ws_fma(a, b, c))) \
    TERNARY(H, H2, fma, _relu, __hmax_nan(__ws_fma(a, b, c), H(0))) \
    \
    RELATIONS(H, H2, eq, ==, a == b) \
    RELATIONS(H, H2, lt, <, a < b) \
    RELATIONS(H, H2, le, <=, a <= b) \
    RELATIONS(H, H2, gt, >, a > b) \
    RELATIONS(H, H2, ge, >=, a >= b) \
    RELATION(H, H2, ne, a < b || a > b) \
    RELATION(H, H2, neu, a != b) \
    bool operator!=(H2 a, H2 b) { return __hbneu2(a, b); } \
    bool __hisnan(H a) { return a != a; } \
    H2 __hisnan2(H2 a) { return H2(a.x != a.x, a.y != a.y); } \
    int __hisinf(H a) { return __ws_isinf(a) ? (a < 0 ? -1 : 1) : 0; } \
    \
    FUNCTION(H, H2, sqrt, sqrtf(x)) \
    FUNCTION(H, H2, rsqrt, rsqrtf(x)) \
    FUNCTION(H, H2, rcp, 1 / x) \
    FUNCTION(H, H2, exp, expf(x)) \
    FUNCTION(H, H2, exp2, exp2f(x)) \
    FUNCTION(H, H2, exp10, exp10f(x)) \
    FUNCTION(H, H2, log, logf(x)) \
    FUNCTION(H, H2, log2, log2f(x)) \
    FUNCTION(H, H2, log10, log10f(x)) \
    FUNCTION(H, H2, sin, sinf(x)) \
    FUNCTION(H, H2, cos, cosf(x)) \
    FUNCTION(H, H2, tanh, tanhf(x)) \
    FUNCTION(H, H2, ceil, ceilf(x)) \
    FUNCTION(H, H2, floor, floorf(x)) \
    FUNCTION(H, H2, rint, rintf(x)) \
    FUNCTION(H, H2, trunc, truncf(x)) \
    \
    SHUFFLE(H2, __shfl_sync) \
    SHUFFLE(H2, __shfl_up_sync) \
    SHUFFLE(H2, __shfl_down_sync) \
    SHUFFLE(H2, __shfl_xor_sync) \
    H atomicAdd(H* at, H x) { return __ws_atomic_add(at, x); } \
    H2 atomicAdd(H2* at, H2 a) { return H2(__ws_atomic_add(&at->x, a.x), __ws_atomic_add(&at->y, a.y)); }

SIXTEEN_BITS(__half, __half2, half, 0x7e00)
SIXTEEN_BITS(__nv_bfloat16, __nv_bfloat162, bfloat16, 0x7fc0)
#define RAW(H) \
    struct H##_raw { \
        ushort x; \
        H##_raw() = default; \
        H##_raw(H value) : x(__ws_as_ushort(value)) {} \
        operator H() const { return __ws_reinterpret(H(), x); } \
    };
RAW(__half) RAW(__nv_bfloat16)
#define CONSTANTS(H, name, largest) \
    const H CUDART_ZERO_##name = 0, CUDART_ONE_##name = 1, CUDART_MAX_NORMAL_##name = largest; \
    const H CUDART_INF_##name = INFINITY, CUDART_NAN_##name = NAN;
CONSTANTS(__half, FP16, 65504) CONSTANTS(__nv_bfloat16, BF16, 0x1.fep127)
typedef __half2 half2, nv_half2, __nv_half2;
typedef __nv_bfloat162 nv_bfloat162;

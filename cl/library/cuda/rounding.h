// Arithmetic that rounds in a chosen direction. Each finds the nearest result, and on which side the exact one lies.

template <class T> T __ws_round_ru(T nearest, double error) {
    return error > 0 ? nextafter(nearest, (T)INFINITY) : nearest;
}
template <class T> T __ws_round_rd(T nearest, double error) {
    return error < 0 ? nextafter(nearest, (T)-INFINITY) : nearest;
}
template <class T> T __ws_round_rz(T nearest, double error) {
    return signbit(nearest) ? __ws_round_ru(nearest, error) : __ws_round_rd(nearest, error);
}

// What `sum` lacks of `a + b`, by Knuth's two-sum.
template <class T> T __ws_sum_error(T a, T b, T sum) {
    if (isinf(sum) && isfinite(a) && isfinite(b)) return -sum;
    T b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

// What `result` lacks of `a * b + c`, by Boldo and Muller's method.
double __ws_fma_error(double a, double b, double c, double result) {
    if (isinf(result) && isfinite(a) && isfinite(b) && isfinite(c)) return -result;
    double product = fma(a, b, 0.0);
    double product_error = fma(a, b, -product);
    double low = c + product_error;
    double high = product + low;
    return (high - result) + __ws_sum_error(product, low, high) + __ws_sum_error(c, product_error, low);
}

// Numbers that cancel give -0 when rounding down, and +0 otherwise.
template <class T> T __ws_sum_rz(T a, T b) { return a + b; }
template <class T> T __ws_sum_ru(T a, T b) { return a + b; }
template <class T> T __ws_sum_rd(T a, T b) { return -(-a - b); }

#define DIRECTED(prefix, fused, T, mode) \
    T prefix##add_##mode(T a, T b) { return __ws_round_##mode(__ws_sum_##mode(a, b), __ws_sum_error(a, b, a + b)); } \
    T prefix##sub_##mode(T a, T b) { return prefix##add_##mode(a, -b); } \
    T prefix##mul_##mode(T a, T b) { return __ws_round_##mode(a * b, fma((double)a, b, -(a * b))); } \
    T prefix##div_##mode(T a, T b) { \
        return __ws_round_##mode(a / b, fma((double)-(a / b), b, a) * copysign(1.0, b)); \
    } \
    T prefix##rcp_##mode(T a) { return prefix##div_##mode(1, a); } \
    T prefix##sqrt_##mode(T a) { return __ws_round_##mode(sqrt(a), fma((double)-sqrt(a), sqrt(a), a)); } \
    T fused##_##mode(T a, T b, T c) { return __ws_round_##mode(fma(a, b, c), __ws_fma_error(a, b, c, fma(a, b, c))); }
#define DIRECTIONS(mode) \
    DIRECTED(__f, __fmaf, float, mode) \
    DIRECTED(__d, __fma, double, mode) \
    float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }
DIRECTIONS(rz) DIRECTIONS(ru) DIRECTIONS(rd)
float __fmaf_ieee_rn(float a, float b, float c) { return fma(a, b, c); }

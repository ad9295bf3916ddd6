// launch: record<<<1, 16>>>(out = zeros(WORDS))
#include "record.h"

__constant__ float edges[16] = {0.0f, -0.0f, 1, -1, 2.5f, -3.5f, 0.3f, 1e-40f, 3e9f, -3e9f, 5e9f, 1e19f, -1e30f, INFINITY, -INFINITY, NAN};

// Which NaN a function gives is not promised.
__device__ float any_nan(float x) { return x == x ? x : 12345; }
// Nor are its last digits.
__device__ float roughly(float x) { return any_nan(isfinite(x) ? __uint_as_float(__float_as_uint(x) + 0x1000 & ~0x1fff) : x); }

__global__ void record(unsigned* out) {
    Recorder r(out);
    float x = edges[threadIdx.x], y = edges[(threadIdx.x * 7 + 3) % 16];
    double wide = x;
    r.put((int)x); r.put((unsigned)x); r.put((long long)x); r.put((unsigned long long)x);
    r.put((int)wide); r.put((unsigned)wide); r.put((long long)wide); r.put((short)x); r.put((unsigned char)x);
    r.put(__float2int_rn(x)); r.put(__float2ll_ru(x)); r.put(__double2int_rd(wide)); r.put(__double2uint_rz(wide));
    r.put(llrintf(x)); r.put(llroundf(x)); r.put(ilogbf(x));
    r.put(any_nan(fminf(x, y))); r.put(any_nan(fmaxf(x, -x))); r.put(any_nan(fminf(x, -x))); r.put(any_nan(fmodf(x, y))); r.put(any_nan(__saturatef(x)));
    r.put(roughly(__powf(x, y))); r.put(roughly(__powf(x, 2))); r.put(roughly(powf(x, y))); r.put(roughly(__fdividef(x, y))); r.put(roughly(__fdividef(x, 1e38f)));
    r.put(roughly(rsqrtf(x))); r.put(roughly(__logf(x))); r.put(roughly(__expf(x))); r.put(roughly(erfinvf(x))); r.put(roughly(normcdfinvf(x)));
    r.put(roughly(erfcxf(x))); r.put(roughly(cyl_bessel_i0f(x))); r.put(roughly(j1f(fminf(fabsf(x), 5)))); r.put(roughly(rnorm3df(x, y, 1)));

    float a = between(-9, 9, 1), b = between(-1, 3, 2), c = between(-4, 4, 3) / 7;
    r.put(__fadd_rz(a, c)); r.put(__fsub_ru(a, c)); r.put(__fmul_rd(a, b)); r.put(__fdiv_ru(a, b)); r.put(__frcp_rz(b));
    r.put(__fsqrt_rd(fabsf(a))); r.put(__fmaf_rz(a, b, c)); r.put(__dmul_ru(a / 3.0, b)); r.put(__ddiv_rd(a, b)); r.put(__fma_rz(a / 3.0, b, c));
    int quotient;
    r.put(remquof(a, c, &quotient)); r.put(quotient % 8);

    unsigned p = scrambled(4), q = scrambled(5);
    r.put(__vadd4(p, q)); r.put(__vaddss2(p, q)); r.put(__vsubus4(p, q)); r.put(__vabsss4(p)); r.put(__vavgs4(p, q)); r.put(__vavgu2(p, q));
    r.put(__vsadu4(p, q)); r.put(__vsads2(p, q)); r.put(__vcmpgts4(p, q)); r.put(__vsetleu2(p, q)); r.put(__vhaddu4(p, q));
    r.put(__vimax3_s16x2(p, q, ~p)); r.put(__viaddmin_s32_relu(p >> 2, q >> 2, p)); r.put(__dp2a_hi((int)p, (int)q, 3));
    r.put(__fns(p, threadIdx.x, threadIdx.x % 7 - 3)); r.put(__ull2double_rd((unsigned long long)p << 32 | q));
}

int main() {
    unsigned* out = results();
    record<<<1, 16>>>(out);
    return print(out, 16);
}

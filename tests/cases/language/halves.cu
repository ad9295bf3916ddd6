// launch: record<<<1, 16>>>(out = zeros(WORDS))
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "record.h"

// Ties, subnormals, and the edge of overflow.
__constant__ float edges[16] = {
    0.0f, -0.0f, 0.1f, 1.00048828125f, 1.00146484375f, 1.00390625f, 65504.0f, 65519.9f,
    65520.0f, -1e10f, 2.98023224e-8f, 3.1e-8f, -6.1e-5f, 2.5f, INFINITY, NAN,
};

template <class H> __device__ void arithmetic(Recorder& r, H a, H b, H c) {
    r.put(a + b); r.put(a - b); r.put(a * b); r.put(a / b); r.put(-a);
    r.put(__hfma(a, b, c)); r.put(__hfma_sat(a, b, c)); r.put(__hfma_relu(a, b, c)); r.put(__hadd_sat(a, b));
    r.put(__hmax(a, b)); r.put(__hmin(a, b)); r.put(__hmax_nan(a, b)); r.put(__habs(a));
    r.put(a < b | (a == b) << 1 | (a != b) << 2 | __hne(a, b) << 3 | __hgeu(a, b) << 4 | __hisnan(a) << 5);
    r.put(__hisinf(a));
    r.put(hrint(a)); r.put(hfloor(a)); r.put(hsqrt(a));
    H sum = c;
    for (int i = 0; i < 40; i++) sum += b;
    r.put(sum);
}

__global__ void record(unsigned* out) {
    Recorder r(out);
    float x = edges[threadIdx.x];
    r.put(__float2half(x)); r.put(__float2half_rz(x)); r.put(__float2half_ru(x)); r.put(__float2half_rd(x));
    r.put(__float2bfloat16(x)); r.put(__float2bfloat16_rz(x)); r.put(__float2bfloat16_ru(x)); r.put(__float2bfloat16_rd(x));
    r.put(__double2half(x * (1 + 1e-12))); r.put(__double2bfloat16(x * (1 + 1e-12)));
    r.put(__half2int_rn(__float2half(x))); r.put(__half2ushort_rz(__float2half(x))); r.put(__bfloat162int_ru(__float2bfloat16(x)));
    int whole = (int)scrambled(1) >> threadIdx.x * 2;
    r.put(__int2half_rn(whole)); r.put(__int2half_rd(whole)); r.put(__int2bfloat16_rn(whole)); r.put(__int2bfloat16_rz(whole));

    float a = between(-9, 9, 2), b = between(-1, 3, 3), c = between(-4, 4, 4);
    arithmetic<half>(r, a, b, c);
    arithmetic<half>(r, x, b, c);
    arithmetic<__nv_bfloat16>(r, a, b, c);
    arithmetic<__nv_bfloat16>(r, x, b, c);

    half2 p = __floats2half2_rn(a, b), q = __floats2half2_rn(c, a);
    r.put(p * q); r.put(__hfma2(p, q, p)); r.put(__hlt2(p, q)); r.put(__lowhigh2highlow(p)); r.put(__half22float2(p + q));
    r.put(__shfl_xor_sync(0xffff, p, 1)); r.put(__shfl_down_sync(0xffff, p.x, 1, 16));
    __nv_bfloat162 wide = __floats2bfloat162_rn(a, b);
    r.put(__hfma2(wide, wide, wide));

    __shared__ half total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, __float2half(0.1f));
    __syncthreads();
    r.put(total);
}

int main() {
    unsigned* out = results();
    record<<<1, 16>>>(out);
    return print(out, 16);
}

// launch: record<<<1, 32>>>(out = zeros(WORDS))
#include "record.h"

#define PUT(ptx, ...) { unsigned x; asm volatile(ptx : "=r"(x) : __VA_ARGS__); r.put(x); }

__device__ uint4 table[32];

__global__ void record(unsigned* out) {
    Recorder r(out);
    unsigned a = scrambled(1), b = scrambled(2), start = scrambled(3) % 40, length = scrambled(4) % 36;
    PUT("mov.u32 %0, %%laneid;", ) PUT("mov.u32 %0, %%lanemask_lt;", ) PUT("mov.u32 %0, %%lanemask_ge;", ) PUT("mov.u32 %0, %%ntid.x;", )
    PUT("bfe.u32 %0, %1, %2, %3;", "r"(a), "r"(start), "r"(length))
    PUT("bfe.s32 %0, %1, %2, %3;", "r"(a), "r"(start), "r"(length))
    PUT("bfi.b32 %0, %1, %2, %3, %4;", "r"(a), "r"(b), "r"(start), "r"(length))
    PUT("bfind.u32 %0, %1;", "r"(a >> threadIdx.x)) PUT("bfind.s32 %0, %1;", "r"((int)a >> threadIdx.x))
    PUT("prmt.b32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(scrambled(5)))
    PUT("lop3.b32 %0, %1, %2, %3, 0xe8;", "r"(a), "r"(b), "r"(scrambled(5)))
    PUT("mul.hi.s32 %0, %1, %2;", "r"(a), "r"(b)) PUT("shf.l.wrap.b32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(start))
    PUT("shr.s32 %0, %1, %2;", "r"(a), "r"(start)) PUT("brev.b32 %0, %1;", "r"(a))
    PUT("{ .reg .pred p; setp.lt.s32 p, %1, %2; selp.b32 %0, %1, %2, p; }", "r"(a), "r"(b))
    PUT("shfl.sync.bfly.b32 %0, %1, 5, 31, -1;", "r"(a))
    PUT("cvt.rni.s32.f32 %0, %1;", "f"(threadIdx.x * 0.5f - 8))
    PUT("cvt.rzi.sat.u8.f32 %0, %1;", "f"(threadIdx.x * 20.5f - 80))
    PUT("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;", "r"(a), "r"(b), "r"(start))
    PUT("dp4a.s32.s32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(start))

    unsigned long long wide;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(wide) : "r"(a), "r"(b));
    r.put(wide);
    unsigned low, high;
    asm("add.cc.u32 %0, %2, %3; addc.u32 %1, %3, 0;" : "=&r"(low), "=r"(high) : "r"(a), "r"(b));
    r.put(low); r.put(high);
    asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %2, %1};" ::"l"(table + threadIdx.x), "r"(a), "r"(b) : "memory");
    __syncwarp();
    PUT("ld.global.cg.u32 %0, [%1 + 4];", "l"(table + 31 - threadIdx.x))
    long long before = clock64();
    r.put(scrambled(out[0]) * 0 + (clock64() >= before));
}

int main() {
    unsigned* out = results();
    record<<<1, 32>>>(out);
    return print(out, 32);
}

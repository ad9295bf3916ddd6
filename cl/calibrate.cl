// The micro-benchmarks of `warpscope calibrate`. Each keeps one part of a GPU busy for `laps` laps, and all take the
// same arguments. `data` holds zeros, `mask` is one less than a power of two, and `zero` is 0.
#define BENCHMARK(name) kernel void name(int laps, uint mask, uint zero, global uint* data)
#define TIMES_4(code) code code code code
#define TIMES_16(code) TIMES_4(TIMES_4(code))
#define TIMES_64(code) TIMES_4(TIMES_16(code))
#define EACH_LAP for (int lap = 0; lap < laps; lap++)
// The compiler must compute a result that might be stored, though it never is.
#define KEEP(result) if (zero) data[get_global_id(0)] = (uint)(result)

BENCHMARK(empty) {}

// Arithmetic: 256 instructions in a lap, in one chain or in four.

BENCHMARK(float_chain) {
    float a = get_local_id(0), factor = zero;
    EACH_LAP { TIMES_4(TIMES_64(a = fma(a, factor, 1.0f);)) }
    KEEP(a);
}

#define FOUR_CHAINS(type, step)                                       \
    type a = get_local_id(0) + 1, b = a + 1, c = a + 2, d = a + 3;    \
    type factor = zero;                                               \
    EACH_LAP { TIMES_64(a = step(a); b = step(b); c = step(c); d = step(d);) } \
    KEEP(a + b + c + d);

#define MULTIPLY_ADD(x) fma(x, factor, x)
#define ROTATE(x) rotate(x, factor)

BENCHMARK(floats) { FOUR_CHAINS(float, MULTIPLY_ADD) }
BENCHMARK(integers) { FOUR_CHAINS(uint, ROTATE) }
BENCHMARK(roots) { FOUR_CHAINS(float, native_rsqrt) }

#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
BENCHMARK(doubles) { FOUR_CHAINS(double, MULTIPLY_ADD) }
#else
BENCHMARK(doubles) {}
#endif

// Shared and constant memory: 16 instructions in a lap.

BENCHMARK(shared_reads) {
    volatile local uint words[1024];
    uint own = get_local_id(0), sum = 0;
    words[own] = zero;
    EACH_LAP { TIMES_16(sum += words[own];) }
    KEEP(sum);
}

BENCHMARK(shared_atomics) {
    local uint words[1024];
    uint own = get_local_id(0);
    words[own] = zero;
    EACH_LAP { TIMES_16(atomic_add(&words[own], own);) }
    KEEP(words[own]);
}

BENCHMARK(shared_chase) {
    local uint words[32];
    uint at = zero;
    if (get_local_id(0) >= 32) return;
    words[get_local_id(0)] = zero;
    EACH_LAP { TIMES_16(at = words[at];) }
    KEEP(at);
}

BENCHMARK(barriers) {
    volatile local uint words[1024];
    for (int step = 0; step < 16 * laps; step++) barrier(CLK_LOCAL_MEM_FENCE);
    words[get_local_id(0)] = zero;
}

constant uint table[64] = {0, 1};

// Each of a warp's lanes reads another address.
BENCHMARK(constant_reads) {
    uint at = get_local_id(0) % 32;
    EACH_LAP { TIMES_16(at += zero & table[at];) }
    KEEP(at);
}

// Global memory.

// One warp reads two lines, and waits for both before it reads the next two.
BENCHMARK(chase) {
    uint own = get_local_id(0), at = 0, start = 0;
    EACH_LAP {
        TIMES_16(at = data[start + own + at] | data[(start ^ (mask + 1) / 2) + own + at]; start = (start + 1056) & mask;)
    }
    KEEP(at);
}

// In a lap each thread makes 16 accesses, which `volatile` sends past L1. Lanes are `stride` elements apart.
#define SWEEP(type, stride, access)                                        \
    volatile global type* elements = (volatile global type*)data;          \
    uint last = mask / (sizeof(type) / 4), step = get_global_size(0) * stride; \
    uint at = get_global_id(0) * stride;                                   \
    type sum = 0;                                                          \
    EACH_LAP { TIMES_16(at = (at + step) & last; access;) }                \
    KEEP(sum);

BENCHMARK(reads) { SWEEP(ulong, 1, sum += elements[at]) }
BENCHMARK(writes) { SWEEP(uint, 1, elements[at] = zero) }
BENCHMARK(scattered_reads) { SWEEP(uint, 33, sum += elements[at]) }
BENCHMARK(scattered_writes) { SWEEP(uint, 33, elements[at] = zero) }
BENCHMARK(scattered_atomics) { SWEEP(uint, 33, atomic_add(&elements[at], zero)) }

// In a lap each thread reads 32 bytes and writes 16, in three of the buffer's quarters.
BENCHMARK(stream) {
    global uint4* elements = (global uint4*)data;
    uint quarter = (mask + 1) / 16, at = get_global_id(0);
    EACH_LAP {
        at = (at + get_global_size(0)) & (quarter - 1);
        elements[at] = elements[quarter + at] + elements[2 * quarter + at];
    }
}

// In a lap one lane of each warp does one atomic, all on one address.

BENCHMARK(integer_atomics) {
    if (get_local_id(0) % 32 == 0) EACH_LAP atomic_add(data, zero);
}

BENCHMARK(float_atomics) {
    if (get_local_id(0) % 32 == 0) EACH_LAP {
#ifdef __NV_CL_C_VERSION
        asm volatile("red.global.add.f32 [%0], %1;" : : "l"(data), "f"((float)zero) : "memory");
#else
        atomic_xchg((global float*)data, (float)zero);
#endif
    }
}

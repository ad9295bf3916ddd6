// CUDA's built-ins, in terms of those in src/lang/builtins/. Those that few kernels use are in cuda/.

#define __cplusplus 201703L
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
#define CUDART_INF HUGE_VAL
#define CUDART_INF_F INFINITY
#define CUDART_NAN ((double)NAN)
#define CUDART_NAN_F NAN
#define CUDART_MAX_NORMAL_F FLT_MAX
#define CUDART_MIN_DENORM 0x1p-1074
#define CUDART_MIN_DENORM_F 0x1p-149f
#define __builtin_memcpy memcpy
#define __builtin_memmove memmove
#define __builtin_memset memset
#define __builtin_memcmp memcmp
#define __builtin_popcount __popc
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzll __clzll
#define __builtin_ctz(x) (__ffs(x) - 1)
#define __builtin_ctzll(x) (__ffsll(x) - 1)
#define __builtin_bswap32(x) __byte_perm(x, 0, 0x0123)
#define __builtin_inff() INFINITY
#define __builtin_huge_valf() INFINITY
#define __builtin_ffs __ffs
#define __builtin_trap __trap
#define __builtin_align__ __align__

#define CONSTANT(name, value) const double CUDART_##name = value; const float CUDART_##name##_F = value;
CONSTANT(ZERO, 0) CONSTANT(NEG_ZERO, -0.0) CONSTANT(ONE, 1) CONSTANT(THIRD, 1.0 / 3)
CONSTANT(PI, M_PI) CONSTANT(PIO2, M_PI_2) CONSTANT(PIO4, M_PI_4) CONSTANT(3PIO4, 3 * M_PI_4) CONSTANT(2_OVER_PI, M_2_PI)
CONSTANT(SQRT_HALF, M_SQRT1_2) CONSTANT(SQRT_TWO, M_SQRT2) CONSTANT(SQRT_2_OVER_PI, 0.7978845608028654)
CONSTANT(L2E, M_LOG2E) CONSTANT(L2T, 3.321928094887362) CONSTANT(LG2, 0.3010299956639812) CONSTANT(LGE, M_LOG10E)
CONSTANT(LN2, M_LN2) CONSTANT(LNT, M_LN10) CONSTANT(LNPI, 1.1447298858494002)
#undef CONSTANT

// Their functions are in cuda/half.h.
typedef _Float16 __half, half, nv_half, __nv_half;
typedef __bf16 __nv_bfloat16, nv_bfloat16;

#define VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    name##1 make_##name##1(T x) { return {x}; } \
    name##2 make_##name##2(T x, T y) { return {x, y}; } \
    name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char) VECTORS(uchar, uint8_t) VECTORS(short, short) VECTORS(ushort, ushort)
VECTORS(int, int) VECTORS(uint, uint) VECTORS(long, long) VECTORS(ulong, ulong)
VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long) VECTORS(float, float) VECTORS(double, double)
#undef VECTORS

typedef long int_fast16_t, int_fast32_t, int_fast64_t;
typedef ulong uint_fast16_t, uint_fast32_t, uint_fast64_t;

struct dim3 {
    uint x, y, z;
    dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    operator uint3() const { return {x, y, z}; }
};

struct cudaPitchedPtr { void* ptr; size_t pitch, xsize, ysize; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };

typedef long clock_t;
clock_t clock() { return __ws_clock(); }
long long clock64() { return __ws_clock(); }

// Barriers and fences

void __syncthreads() { __ws_barrier(3); }
int __syncthreads_count(int predicate) { return __ws_barrier_count(predicate); }
int __syncthreads_and(int predicate) { return __ws_barrier_count(!predicate) == 0; }
int __syncthreads_or(int predicate) { return __ws_barrier_count(predicate) != 0; }
void __barrier_sync_count(uint id, uint threads) { __ws_barrier_sync(id, threads); }
void __barrier_sync(uint id) {
    if (id == 0) __syncthreads();
    else __ws_barrier_sync(id, (__ws_block_threads() + warpSize - 1) / warpSize * warpSize);
}
void __threadfence_block() { __ws_fence_block(3); }
void __threadfence() { __ws_fence_device(3); }
void __threadfence_system() { __ws_fence_device(3); }
void __nanosleep(uint nanoseconds) {}
void __trap() { assert(false); }
void __builtin_unreachable() { assert(false); }
template <class T> void* __builtin_assume_aligned(const T* pointer, size_t alignment) { return (void*)pointer; }

// Warps

// A mask has 32 bits; on a wider machine it repeats, so that 0xffffffff still means every lane.
ulong __ws_lanes(uint mask) { return warpSize > 32 ? (ulong)mask << 32 | mask : mask; }
uint __ws_lane() { return __ws_get_sub_group_local_id(); }
// The lane that each shuffle reads, within groups of `width`. Past the edge a lane reads itself.
uint __ws_at(int lane, int width) { return __ws_lane() & ~(width - 1) | lane & (width - 1); }
uint __ws_up(uint by, int width) {
    return by % warpSize <= (__ws_lane() & (width - 1)) ? __ws_lane() - by % warpSize : __ws_lane();
}
uint __ws_down(uint by, int width) {
    return (__ws_lane() & (width - 1)) + by % warpSize < width ? __ws_lane() + by % warpSize : __ws_lane();
}
uint __ws_xor(int bits, int width) {
    uint lane = __ws_lane() ^ bits & (warpSize - 1);
    return lane <= (__ws_lane() | (width - 1)) ? lane : __ws_lane();
}
#define SHUFFLE(name, source) \
    template <class T> auto name##_sync(uint mask, T x, int operand, int width = warpSize) { \
        return __ws_masked_shuffle(__ws_lanes(mask), +x, source(operand, width)); \
    } \
    template <class T> auto name(T x, int operand, int width = warpSize) { \
        return __ws_active_shuffle(+x, source(operand, width)); \
    }
SHUFFLE(__shfl, __ws_at) SHUFFLE(__shfl_up, __ws_up) SHUFFLE(__shfl_down, __ws_down) SHUFFLE(__shfl_xor, __ws_xor)
#undef SHUFFLE
void __syncwarp(uint mask = 0xffffffff) { __ws_masked_sync(__ws_lanes(mask), 3); }
uint __activemask() { return __ws_active_ballot(1); }
uint __ballot_sync(uint mask, int predicate) { return __ws_masked_ballot(__ws_lanes(mask), predicate); }
int __all_sync(uint mask, int predicate) { return __ws_masked_ballot(__ws_lanes(mask), !predicate) == 0; }
int __any_sync(uint mask, int predicate) { return __ws_masked_ballot(__ws_lanes(mask), predicate) != 0; }
int __uni_sync(uint mask, int predicate) { return __all_sync(mask, predicate) | !__any_sync(mask, predicate); }
uint __ballot(int predicate) { return __ws_active_ballot(predicate); }
int __all(int predicate) { return __ws_active_ballot(!predicate) == 0; }
int __any(int predicate) { return __ws_active_ballot(predicate) != 0; }
template <class T> uint __match_any_sync(uint mask, T x) { return __ws_masked_match(__ws_lanes(mask), +x); }
template <class T> uint __match_all_sync(uint mask, T x, int* same) {
    uint alike = __match_any_sync(mask, x);
    *same = alike == __ballot_sync(mask, 1);
    return *same ? mask : 0;
}
#define REDUCE(op) \
    template <class T> auto __reduce_##op##_sync(uint mask, T x) { \
        static_assert(sizeof(T) <= 4 && T(0.5) != 0.5, \
                      "CUDA reduces only `int` and `unsigned`; for other types, shuffle"); \
        return __ws_masked_reduce_##op(__ws_lanes(mask), +x); \
    }
REDUCE(add) REDUCE(min) REDUCE(max) REDUCE(and) REDUCE(or) REDUCE(xor)
#undef REDUCE

// Integers and bits

int abs(int x) { return __ws_abs(x); }
long abs(long x) { return __ws_abs(x); }
long long abs(long long x) { return __ws_abs(x); }
float abs(float x) { return fabs(x); }
double abs(double x) { return fabs(x); }
long labs(long x) { return __ws_abs(x); }
long long llabs(long x) { return __ws_abs(x); }
uint umin(uint a, uint b) { return min(a, b); }
uint umax(uint a, uint b) { return max(a, b); }
long long llmin(long a, long b) { return min(a, b); }
long long llmax(long a, long b) { return max(a, b); }
unsigned long long ullmin(ulong a, ulong b) { return min(a, b); }
unsigned long long ullmax(ulong a, ulong b) { return max(a, b); }
int __popc(uint x) { return __ws_popcount(x); }
int __popcll(ulong x) { return __ws_popcount(x); }
int __clz(int x) { return __ws_clz(x); }
int __clzll(long x) { return __ws_clz(x); }
int __ffs(int x) { return 32 - __ws_clz(x & -x); }
int __ffsll(long x) { return 64 - __ws_clz(x & -x); }
uint __brev(uint x) {
    x = x >> 1 & 0x55555555 | (x & 0x55555555) << 1;
    x = x >> 2 & 0x33333333 | (x & 0x33333333) << 2;
    x = x >> 4 & 0x0f0f0f0f | (x & 0x0f0f0f0f) << 4;
    return __ws_rotate(x >> 8 & 0x00ff00ff | (x & 0x00ff00ff) << 8, 16u);
}
unsigned long long __brevll(ulong x) { return (ulong)__brev(x) << 32 | __brev(x >> 32); }
uint __byte_perm(uint x, uint y, uint selector) {
    uint picked = 0;
    for (int i = 0; i < 4; i++) picked |= (((ulong)y << 32 | x) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return picked;
}
uint __funnelshift_l(uint low, uint high, uint by) { return ((ulong)high << 32 | low) << (by & 31) >> 32; }
uint __funnelshift_r(uint low, uint high, uint by) { return ((ulong)high << 32 | low) >> (by & 31); }
uint __funnelshift_lc(uint low, uint high, uint by) { return ((ulong)high << 32 | low) << min(by, 32u) >> 32; }
uint __funnelshift_rc(uint low, uint high, uint by) { return ((ulong)high << 32 | low) >> min(by, 32u); }
int __mul24(int a, int b) { return __ws_mul24(a, b); }
uint __umul24(uint a, uint b) { return __ws_mul24(a, b); }
int __mulhi(int a, int b) { return __ws_mul_hi(a, b); }
uint __umulhi(uint a, uint b) { return __ws_mul_hi(a, b); }
long long __mul64hi(long a, long b) { return __ws_mul_hi(a, b); }
unsigned long long __umul64hi(ulong a, ulong b) { return __ws_mul_hi(a, b); }
int __hadd(int a, int b) { return __ws_hadd(a, b); }
int __rhadd(int a, int b) { return __ws_rhadd(a, b); }
uint __uhadd(uint a, uint b) { return __ws_hadd(a, b); }
uint __urhadd(uint a, uint b) { return __ws_rhadd(a, b); }
uint __sad(int a, int b, uint sum) { return __ws_abs_diff(a, b) + sum; }
int __dp4a(int a, int b, int sum) {
    for (int i = 0; i < 32; i += 8) sum += (int8_t)(a >> i) * (int8_t)(b >> i);
    return sum;
}
uint __dp4a(uint a, uint b, uint sum) {
    for (int i = 0; i < 32; i += 8) sum += (a >> i & 255) * (b >> i & 255);
    return sum;
}
uint __usad(uint a, uint b, uint sum) { return __ws_abs_diff(a, b) + sum; }

// Floats

// A NaN gives the top bit alone, except from a `float` to 32 bits, where it gives 0 as a saturating conversion does.
#define ROUNDING(name, From, To, opencl, mode) \
    To name(From x) { \
        if constexpr (sizeof(From) + sizeof(To) > 8) if (x != x) return 1UL << (8 * sizeof(To) - 1); \
        return __ws_convert_##opencl##_sat_##mode(x); \
    }
#define TO_INTEGER(name, From, To, opencl) \
    ROUNDING(__##name##_rn, From, To, opencl, rte) ROUNDING(__##name##_rz, From, To, opencl, rtz) \
    ROUNDING(__##name##_ru, From, To, opencl, rtp) ROUNDING(__##name##_rd, From, To, opencl, rtn)
TO_INTEGER(float2int, float, int, int) TO_INTEGER(float2uint, float, uint, uint)
TO_INTEGER(float2ll, float, long long, long) TO_INTEGER(float2ull, float, unsigned long long, ulong)
TO_INTEGER(double2int, double, int, int) TO_INTEGER(double2uint, double, uint, uint)
TO_INTEGER(double2ll, double, long long, long) TO_INTEGER(double2ull, double, unsigned long long, ulong)
#undef ROUNDING
#undef TO_INTEGER
#define TO_FLOAT(name, From, To) \
    To __##name##_rn(From x) { return __ws_convert_##To##_rte(x); } \
    To __##name##_rz(From x) { return __ws_convert_##To##_rtz(x); } \
    To __##name##_ru(From x) { return __ws_convert_##To##_rtp(x); } \
    To __##name##_rd(From x) { return __ws_convert_##To##_rtn(x); }
TO_FLOAT(double2float, double, float) TO_FLOAT(int2float, int, float) TO_FLOAT(uint2float, uint, float)
TO_FLOAT(ll2float, long, float) TO_FLOAT(ull2float, ulong, float) TO_FLOAT(int2double, int, double)
TO_FLOAT(uint2double, uint, double) TO_FLOAT(ll2double, long, double) TO_FLOAT(ull2double, ulong, double)
#undef TO_FLOAT
#define NEAREST(prefix, T) \
    T prefix##add_rn(T a, T b) { return a + b; } \
    T prefix##sub_rn(T a, T b) { return a - b; } \
    T prefix##mul_rn(T a, T b) { return a * b; } \
    T prefix##div_rn(T a, T b) { return a / b; } \
    T prefix##rcp_rn(T a) { return 1 / a; } \
    T prefix##sqrt_rn(T a) { return sqrt(a); }
NEAREST(__f, float) NEAREST(__d, double)
#undef NEAREST
float __fmaf_rn(float a, float b, float c) { return fma(a, b, c); }
double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
float __frsqrt_rn(float x) { return rsqrt(x); }
// It multiplies by a reciprocal, which is 0 for so large a divisor.
float __fdividef(float a, float b) { return a / __ws_select(b, b * INFINITY, fabsf(b) > 0x1p126f); }
float fdividef(float a, float b) { return a / b; }
double fdivide(double a, double b) { return a / b; }
float __powf(float x, float y) { return __ws_powr(x, y); }
float __saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }
int __float_as_int(float x) { return __ws_as_int(x); }
uint __float_as_uint(float x) { return __ws_as_uint(x); }
float __int_as_float(int x) { return __ws_as_float(x); }
float __uint_as_float(uint x) { return __ws_as_float(x); }
long long __double_as_longlong(double x) { return __ws_as_long(x); }
double __longlong_as_double(long x) { return __ws_as_double(x); }
int __double2hiint(double x) { return __ws_as_long(x) >> 32; }
int __double2loint(double x) { return __ws_as_long(x); }
double __hiloint2double(int high, int low) { return __ws_as_double((long)high << 32 | (uint)low); }
#define BOTH(f, T) \
    void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x); *cosine = cos(x); } \
    void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x); *cosine = cospi(x); } \
    T frexp##f(T x, int* exponent) { *exponent = isfinite(logb(x)) ? ilogb(x) + 1 : 0; return ldexp(x, -*exponent); } \
    long lrint##f(T x) { return rint(x); } \
    long long llrint##f(T x) { return rint(x); } \
    long lround##f(T x) { return round(x); } \
    long long llround##f(T x) { return round(x); } \
    T rcbrt##f(T x) { return 1 / cbrt(x); } \
    T rhypot##f(T x, T y) { return 1 / hypot(x, y); } \
    T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); } \
    T rnorm3d##f(T x, T y, T z) { return 1 / hypot(hypot(x, y), z); } \
    T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); } \
    T norm##f(int count, const T* x) { \
        T length = 0; \
        for (int i = 0; i < count; i++) length = hypot(length, x[i]); \
        return length; \
    } \
    T rnorm##f(int count, const T* x) { return 1 / norm##f(count, x); } \
    T scalbln##f(T x, long exponent) { return ldexp(x, (int)__ws_clamp(exponent, -100000L, 100000L)); } \
    T remquo##f(T x, T y, int* quotient) { \
        T rest = remainder(x, y); \
        *quotient = fmod(rint((x - rest) / y), 8); \
        return rest; \
    } \
    T normcdf##f(T x) { return erfc(-x * (T)M_SQRT1_2) / 2; } \
    T nan##f(const char* tag) { return NAN; }
BOTH(f, float) BOTH(, double)
#undef BOTH
void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
float modff(float x, float* whole) { return modf(x, whole); }

// Memory

#define LOAD(name) \
    template <class T> T name(const T* from) { \
        static_assert(__ws_is_built_in(from), \
                      "CUDA has this load only for numbers and vectors; load a struct's fields one by one"); \
        return *from; \
    }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu) LOAD(__ldcv)
#undef LOAD
#define STORE(name) template <class T, class U> void name(T* to, U value) { *to = value; }
STORE(__stwb) STORE(__stcg) STORE(__stcs) STORE(__stwt)
#undef STORE
void* memcpy(void* to, const void* from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((char*)to)[i] = ((const char*)from)[i];
    return to;
}
void* memset(void* to, int value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((char*)to)[i] = value;
    return to;
}

void* memmove(void* to, const void* from, size_t bytes) {
    if (to <= from) return memcpy(to, from, bytes);
    for (size_t i = bytes; i > 0; i--) ((char*)to)[i - 1] = ((const char*)from)[i - 1];
    return to;
}
int memcmp(const void* a, const void* b, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        int difference = ((const uint8_t*)a)[i] - ((const uint8_t*)b)[i];
        if (difference != 0) return difference;
    }
    return 0;
}

// One thread's share of a copy that `threads` make together, in words where it can be.
void __ws_copy_share(void* to, const void* from, size_t bytes, uint rank, uint threads) {
    if (((size_t)to | (size_t)from | bytes) % 4 == 0) {
        for (size_t i = rank; i < bytes / 4; i += threads) ((uint*)to)[i] = ((const uint*)from)[i];
    } else {
        for (size_t i = rank; i < bytes; i += threads) ((char*)to)[i] = ((const char*)from)[i];
    }
}

#if __CUDA_ARCH__ >= 900
float2 atomicAdd(float2* at, float2 a) { return {atomicAdd(&at->x, a.x), atomicAdd(&at->y, a.y)}; }
float4 atomicAdd(float4* at, float4 a) {
    return {atomicAdd(&at->x, a.x), atomicAdd(&at->y, a.y), atomicAdd(&at->z, a.z), atomicAdd(&at->w, a.w)};
}
#endif

// The length of what a range-based `for` goes over.
template <class T> int __ws_count(const T& array) { return sizeof(array) / sizeof(array[0]); }

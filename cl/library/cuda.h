// CUDA's built-ins, in terms of those in src/lang/builtins.rs.

#define __cplusplus 201703L
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
#define CUDART_PI M_PI
#define CUDART_PI_F ((float)M_PI)
#define CUDART_INF HUGE_VAL
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN

#define VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    name##1 make_##name##1(T x) { return {x}; } \
    name##2 make_##name##2(T x, T y) { return {x, y}; } \
    name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, int8_t) VECTORS(uchar, uint8_t) VECTORS(short, short) VECTORS(ushort, ushort)
VECTORS(int, int) VECTORS(uint, uint) VECTORS(long, long) VECTORS(ulong, ulong)
VECTORS(longlong, long) VECTORS(ulonglong, ulong) VECTORS(float, float) VECTORS(double, double)
#undef VECTORS

typedef long int_fast16_t, int_fast32_t, int_fast64_t;
typedef ulong uint_fast16_t, uint_fast32_t, uint_fast64_t;

struct dim3 {
    uint x, y, z;
    dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    operator uint3() const { return {x, y, z}; }
};

// Barriers and fences

void __syncthreads() { __ws_barrier(3); }
int __syncthreads_count(int predicate) { return __ws_barrier_count(predicate); }
int __syncthreads_and(int predicate) { return __ws_barrier_count(!predicate) == 0; }
int __syncthreads_or(int predicate) { return __ws_barrier_count(predicate) != 0; }
void __threadfence_block() { __ws_fence_block(3); }
void __threadfence() { __ws_fence_device(3); }
void __threadfence_system() { __ws_fence_device(3); }
void __nanosleep(uint nanoseconds) {}
void __trap() { assert(false); }

// Warps

// A mask has 32 bits; on a wider machine it repeats, so that 0xffffffff still means every lane.
ulong __ws_lanes(uint mask) { return warpSize > 32 ? (ulong)mask << 32 | mask : mask; }
uint __ws_lane() { return __ws_get_sub_group_local_id(); }
// The lane that each shuffle reads, within groups of `width`. Past the edge a lane reads itself.
uint __ws_at(int lane, int width) { return __ws_lane() & ~(width - 1) | lane & (width - 1); }
uint __ws_up(uint by, int width) { return by % warpSize <= (__ws_lane() & (width - 1)) ? __ws_lane() - by % warpSize : __ws_lane(); }
uint __ws_down(uint by, int width) { return (__ws_lane() & (width - 1)) + by % warpSize < width ? __ws_lane() + by % warpSize : __ws_lane(); }
uint __ws_xor(int bits, int width) {
    uint lane = __ws_lane() ^ bits & (warpSize - 1);
    return lane <= (__ws_lane() | (width - 1)) ? lane : __ws_lane();
}
#define SHUFFLE(name, source) \
    template <class T> auto name##_sync(uint mask, T x, int operand, int width = warpSize) { \
        return __ws_masked_shuffle(__ws_lanes(mask), +x, source(operand, width)); \
    } \
    template <class T> auto name(T x, int operand, int width = warpSize) { return __ws_active_shuffle(+x, source(operand, width)); }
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
#define REDUCE(op) template <class T> auto __reduce_##op##_sync(uint mask, T x) { return __ws_masked_reduce_##op(__ws_lanes(mask), +x); }
REDUCE(add) REDUCE(min) REDUCE(max) REDUCE(and) REDUCE(or) REDUCE(xor)
#undef REDUCE

// Integers and bits

int abs(int x) { return __ws_abs(x); }
long abs(long x) { return __ws_abs(x); }
float abs(float x) { return fabs(x); }
double abs(double x) { return fabs(x); }
long labs(long x) { return __ws_abs(x); }
long llabs(long x) { return __ws_abs(x); }
uint umin(uint a, uint b) { return min(a, b); }
uint umax(uint a, uint b) { return max(a, b); }
long llmin(long a, long b) { return min(a, b); }
long llmax(long a, long b) { return max(a, b); }
ulong ullmin(ulong a, ulong b) { return min(a, b); }
ulong ullmax(ulong a, ulong b) { return max(a, b); }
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
ulong __brevll(ulong x) { return (ulong)__brev(x) << 32 | __brev(x >> 32); }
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
long __mul64hi(long a, long b) { return __ws_mul_hi(a, b); }
ulong __umul64hi(ulong a, ulong b) { return __ws_mul_hi(a, b); }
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

#define ROUNDED(name, From, To, sat) \
    To __##name##_rn(From x) { return __ws_convert_##To##sat##_rte(x); } \
    To __##name##_rz(From x) { return __ws_convert_##To##sat##_rtz(x); } \
    To __##name##_ru(From x) { return __ws_convert_##To##sat##_rtp(x); } \
    To __##name##_rd(From x) { return __ws_convert_##To##sat##_rtn(x); }
ROUNDED(float2int, float, int, _sat) ROUNDED(float2uint, float, uint, _sat) ROUNDED(float2ll, float, long, _sat) ROUNDED(float2ull, float, ulong, _sat)
ROUNDED(double2int, double, int, _sat) ROUNDED(double2uint, double, uint, _sat) ROUNDED(double2ll, double, long, _sat)
ROUNDED(double2ull, double, ulong, _sat) ROUNDED(double2float, double, float,) ROUNDED(int2float, int, float,)
ROUNDED(uint2float, uint, float,) ROUNDED(ll2float, long, float,) ROUNDED(ull2float, ulong, float,)
ROUNDED(int2double, int, double,) ROUNDED(uint2double, uint, double,) ROUNDED(ll2double, long, double,)
#undef ROUNDED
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
float __fdividef(float a, float b) { return a / b; }
float fdividef(float a, float b) { return a / b; }
float __saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }
int __float_as_int(float x) { return __ws_as_int(x); }
uint __float_as_uint(float x) { return __ws_as_uint(x); }
float __int_as_float(int x) { return __ws_as_float(x); }
float __uint_as_float(uint x) { return __ws_as_float(x); }
long __double_as_longlong(double x) { return __ws_as_long(x); }
double __longlong_as_double(long x) { return __ws_as_double(x); }
int __double2hiint(double x) { return __ws_as_long(x) >> 32; }
int __double2loint(double x) { return __ws_as_long(x); }
double __hiloint2double(int high, int low) { return __ws_as_double((long)high << 32 | (uint)low); }
#define BOTH(f, T) \
    void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x); *cosine = cos(x); } \
    void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x); *cosine = cospi(x); } \
    T frexp##f(T x, int* exponent) { *exponent = isfinite(logb(x)) ? ilogb(x) + 1 : 0; return ldexp(x, -*exponent); } \
    long lrint##f(T x) { return rint(x); } \
    long llrint##f(T x) { return rint(x); } \
    long lround##f(T x) { return round(x); } \
    long llround##f(T x) { return round(x); } \
    T rcbrt##f(T x) { return 1 / cbrt(x); } \
    T rhypot##f(T x, T y) { return 1 / hypot(x, y); } \
    T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); } \
    T rnorm3d##f(T x, T y, T z) { return 1 / hypot(hypot(x, y), z); } \
    T normcdf##f(T x) { return erfc(-x * (T)M_SQRT1_2) / 2; } \
    T nan##f(const char* tag) { return NAN; }
BOTH(f, float) BOTH(, double)
#undef BOTH
void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
float modff(float x, float* whole) { return modf(x, whole); }

// Memory

#define LOAD(name) template <class T> T name(const T* from) { return *from; }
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

// The length of what a range-based `for` goes over.
template <class T> int __ws_count(const T& array) { return sizeof(array) / sizeof(array[0]); }

// Any other `std::name` is looked up as plain `name`.
namespace std {
template <class T> void swap(T& a, T& b) { T first = a; a = b; b = first; }
template <class T> T clamp(T x, T low, T high) { return __ws_clamp(x, low, high); }
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class T> T move(const T& x) { return x; }
template <class T> struct is_floating_point { static constexpr bool value = T(0.5) > 0 && T(0.5) < 1; };
template <class T> struct is_integral { static constexpr bool value = !is_floating_point<T>::value; };
template <class T> struct is_signed { static constexpr bool value = T(-1) < 0; };
template <class T> struct is_unsigned { static constexpr bool value = T(-1) > 0; };
template <class T> struct numeric_limits {
    static constexpr T min() { return T(-1) < 0 ? -max() - 1 : 0; }
    static constexpr T lowest() { return min(); }
    static constexpr T max() { return ~0UL >> (64 - 8 * sizeof(T) + (T(-1) < 0)); }
};
#define LIMITS(T, prefix) \
    template <> struct numeric_limits<T> { \
        static constexpr T min() { return prefix##_MIN; } \
        static constexpr T lowest() { return -prefix##_MAX; } \
        static constexpr T max() { return prefix##_MAX; } \
        static constexpr T epsilon() { return prefix##_EPSILON; } \
        static constexpr T infinity() { return INFINITY; } \
        static constexpr T quiet_NaN() { return NAN; } \
    };
LIMITS(float, FLT) LIMITS(double, DBL)
#undef LIMITS
}

namespace cooperative_groups {
// A block, or where `tile` is not 0 a tile of that many lanes.
struct thread_group {
    uint tile;
    uint size() const { return tile ? tile : __ws_block_threads(); }
    uint num_threads() const { return size(); }
    uint thread_rank() const { return tile ? __ws_lane() % tile : __ws_thread_rank(); }
    ulong lanes() const { return ~0UL >> (64 - tile) << (__ws_lane() & ~(tile - 1)); }
    void sync() const { if (tile) __ws_masked_sync(lanes(), 3); else __syncthreads(); }
};

struct thread_block {
    static void sync() { __syncthreads(); }
    static uint size() { return __ws_block_threads(); }
    static uint num_threads() { return size(); }
    static uint thread_rank() { return __ws_thread_rank(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
    operator thread_group() const { return {0}; }
};

template <uint N, class Parent = void> struct thread_block_tile {
    static_assert(N <= 32 && (N & (N - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");
    // The number of threads in the group that was partitioned.
    uint parent;
    static constexpr uint size() { return N; }
    static constexpr uint num_threads() { return N; }
    static uint thread_rank() { return __ws_lane() % N; }
    uint meta_group_rank() const { return __ws_thread_rank() % parent / N; }
    uint meta_group_size() const { return (parent + N - 1) / N; }
    static uint first() { return __ws_lane() & ~(N - 1); }
    static ulong lanes() { return ~0UL >> (64 - N) << first(); }
    static void sync() { __ws_masked_sync(lanes(), 3); }
    template <class T> static T shfl(T x, int lane) { return __ws_masked_shuffle(lanes(), x, __ws_at(lane, N)); }
    template <class T> static T shfl_up(T x, int by) { return __ws_masked_shuffle(lanes(), x, __ws_up(by, N)); }
    template <class T> static T shfl_down(T x, int by) { return __ws_masked_shuffle(lanes(), x, __ws_down(by, N)); }
    template <class T> static T shfl_xor(T x, int bits) { return __ws_masked_shuffle(lanes(), x, __ws_xor(bits, N)); }
    static uint ballot(int predicate) { return __ws_masked_ballot(lanes(), predicate) >> first(); }
    static int any(int predicate) { return ballot(predicate) != 0; }
    static int all(int predicate) { return ballot(!predicate) == 0; }
    template <class T> static uint match_any(T x) { return __ws_masked_match(lanes(), +x) >> first(); }
    template <class T> static uint match_all(T x, int& same) { uint alike = match_any(x); same = alike == ballot(1); return same ? alike : 0; }
    operator thread_group() const { return {N}; }
};

thread_block this_thread_block() { return {}; }
template <uint N, class Group> thread_block_tile<N> tiled_partition(Group parent) { return {parent.size()}; }
template <class Group> thread_group tiled_partition(Group parent, uint size) { return {size}; }
template <class Group> void sync(Group group) { group.sync(); }
template <class Group> void synchronize(Group group) { group.sync(); }

#define OPERATION(name, result) template <class T> struct name { T operator()(T a, T b) const { return result; } };
OPERATION(plus, a + b) OPERATION(less, b < a ? b : a) OPERATION(greater, a < b ? b : a)
OPERATION(bit_and, a & b) OPERATION(bit_or, a | b) OPERATION(bit_xor, a ^ b)
#undef OPERATION
template <class Tile, class T, class Op> T reduce(Tile tile, T x, Op op) {
    for (int bits = Tile::size() / 2; bits > 0; bits /= 2) x = op(x, tile.shfl_xor(x, bits));
    return x;
}
template <class Tile, class T, class Op> T inclusive_scan(Tile tile, T x, Op op) {
    for (int by = 1; by < Tile::size(); by *= 2) {
        T before = tile.shfl_up(x, by);
        if (tile.thread_rank() >= by) x = op(before, x);
    }
    return x;
}
template <class Tile, class T, class Op> T exclusive_scan(Tile tile, T x, Op op) {
    T before = tile.shfl_up(inclusive_scan(tile, x, op), 1);
    return tile.thread_rank() ? before : T();
}
template <class Tile, class T> T inclusive_scan(Tile tile, T x) { return inclusive_scan(tile, x, plus<T>()); }
template <class Tile, class T> T exclusive_scan(Tile tile, T x) { return exclusive_scan(tile, x, plus<T>()); }
}

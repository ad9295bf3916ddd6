// OpenCL C's built-ins, in terms of those in src/lang/builtins/. Those that few kernels use are in opencl/.
// The library may use C++ in either dialect.

#define __OPENCL_VERSION__ 120
#define __OPENCL_C_VERSION__ 120
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __ENDIAN_LITTLE__ 1
#define cl_khr_fp64 1
#define cl_khr_fp16 1
#define __IMAGE_SUPPORT__ 1
#define cl_khr_subgroups 1
#define cl_khr_byte_addressable_store 1
#define cl_khr_global_int32_base_atomics 1
#define cl_khr_local_int32_base_atomics 1
#define cl_khr_int64_base_atomics 1
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE CLK_GLOBAL_MEM_FENCE
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1p-14h
#define HALF_EPSILON 0x1p-10h
#define __kernel_exec(threads, type) __kernel
#define M_E_F ((float)M_E)
#define M_LOG2E_F ((float)M_LOG2E)
#define M_LOG10E_F ((float)M_LOG10E)
#define M_LN2_F ((float)M_LN2)
#define M_LN10_F ((float)M_LN10)
#define M_PI_F ((float)M_PI)
#define M_PI_2_F ((float)M_PI_2)
#define M_PI_4_F ((float)M_PI_4)
#define M_1_PI_F ((float)M_1_PI)
#define M_2_PI_F ((float)M_2_PI)
#define M_2_SQRTPI_F ((float)M_2_SQRTPI)
#define M_SQRT2_F ((float)M_SQRT2)
#define M_SQRT1_2_F ((float)M_SQRT1_2)

typedef uint cl_mem_fence_flags, sampler_t;
typedef int event_t;
typedef enum memory_scope {
    memory_scope_work_item, memory_scope_sub_group, memory_scope_work_group, memory_scope_device,
    memory_scope_all_svm_devices, memory_scope_all_devices
} memory_scope;

size_t get_global_offset(uint dimension) { return 0; }
size_t get_enqueued_local_size(uint dimension) { return get_local_size(dimension); }
size_t get_local_linear_id() { return __ws_thread_rank(); }
size_t get_global_linear_id() {
    return get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
}
uint get_enqueued_num_sub_groups() { return get_num_sub_groups(); }

void work_group_barrier(uint flags, int scope = 0) { barrier(flags); }
// OpenCL 1.2 has no stronger fence, and drivers make this one reach the whole device.
void mem_fence(uint flags) { __ws_fence_device(flags); }
void read_mem_fence(uint flags) { __ws_fence_device(flags); }
void write_mem_fence(uint flags) { __ws_fence_device(flags); }

// Math

template <class T, class U> T native_divide(T x, U y) { return x / y; }
template <class T, class U> T half_divide(T x, U y) { return x / y; }
template <class T> T native_recip(T x) { return 1 / x; }
template <class T> T half_recip(T x) { return 1 / x; }
template <class T, class P> T sincos(T x, P cosine) { *cosine = cos(x); return sin(x); }
template <class T, class P> T fract(T x, P whole) {
    *whole = floor(x);
    T part = fmin(x - floor(x), nextafter(T(1), T(0)));
    return select(select(part, copysign(T(0), x), isinf(x) | (x == 0)), x, isnan(x));
}
template <class T, class P> T frexp(T x, P exponent) {
    T power = select(T(0), logb(x) + 1, isfinite(logb(x)));
    *exponent = __ws_cast(*exponent, power);
    return ldexp(x, -power);
}
template <class T, class P> T lgamma_r(T x, P sign_of_gamma) {
    *sign_of_gamma = __ws_cast(*sign_of_gamma, select(T(1), sign(sinpi(x)), x <= 0));
    return lgamma(x);
}
template <class T, class P> T remquo(T x, T y, P quotient) {
    T rest = remainder(x, y);
    *quotient = __ws_cast(*quotient, fmod(rint((x - rest) / y), 128));
    return rest;
}
#define NANS(n) float##n nan(uint##n code) { return NAN; } double##n nan(ulong##n code) { return (double)NAN; }
NANS() NANS(2) NANS(3) NANS(4) NANS(8) NANS(16)
#undef NANS

#define UPSAMPLE(n, wide, high, low, bits) \
    wide##n upsample(high##n a, low##n b) { return convert_##wide##n(a) << bits | convert_##wide##n(b); }
#define UPSAMPLES(n) \
    UPSAMPLE(n, short, char, uchar, 8) UPSAMPLE(n, ushort, uchar, uchar, 8) UPSAMPLE(n, int, short, ushort, 16) \
    UPSAMPLE(n, uint, ushort, ushort, 16) UPSAMPLE(n, long, int, uint, 32) UPSAMPLE(n, ulong, uint, uint, 32)
UPSAMPLES() UPSAMPLES(2) UPSAMPLES(3) UPSAMPLES(4) UPSAMPLES(8) UPSAMPLES(16)
#undef UPSAMPLE
#undef UPSAMPLES

// Geometry

#define FOLD(name, combine) \
    template <class T> auto name(T v) { \
        static_assert(vec_step(T) <= 4, "the geometric functions take 1 to 4 components"); \
        if constexpr (vec_step(T) == 1) return v; \
        else if constexpr (vec_step(T) == 2) return combine(v.x, v.y); \
        else if constexpr (__ws_length(v) == 3) return combine(combine(v.x, v.y), v.z); \
        else return combine(combine(combine(v.x, v.y), v.z), v.w); \
    }
#define ADD(a, b) (a + b)
FOLD(__ws_sum, ADD) FOLD(__ws_largest_part, fmax)
#undef ADD
#undef FOLD
template <class T> auto dot(T a, T b) {
    static_assert((decltype(__ws_sum(a)))0.5 > 0, "the geometric functions take floats or doubles");
    return __ws_sum(a * b);
}
#define DOT(A, B, T) T dot(A##4 a, B##4 b) { return __ws_sum(convert_##T##4(a) * convert_##T##4(b)); }
DOT(uchar, uchar, uint) DOT(char, char, int) DOT(uchar, char, int) DOT(char, uchar, int)
#undef DOT
template <class T> auto fast_length(T v) { return sqrt(dot(v, v)); }
template <class T> auto fast_distance(T a, T b) { return fast_length(a - b); }
template <class T> T fast_normalize(T v) { auto size = fast_length(v); return size == 0 ? v : v / size; }
// A power of two that keeps the squares of `v` in range. Dividing by it loses nothing.
template <class T> auto __ws_scale(T v) {
    auto largest = __ws_largest_part(fabs(v));
    decltype(largest) one = 1;
    bool is_extreme = isfinite(largest) & (largest != 0) & !isnormal(largest * largest * largest * largest);
    return is_extreme ? ldexp(one, ilogb(largest)) : one;
}
template <class T> auto length(T v) { auto scale = __ws_scale(v); return fast_length(v / scale) * scale; }
template <class T> auto distance(T a, T b) { return length(a - b); }
// Beside an infinite component, the finite ones count for nothing.
template <class T> T normalize(T v) {
    if (isinf(__ws_largest_part(fabs(v)))) v = select(0 * v, copysign(T(1), v), isinf(v));
    return fast_normalize(v / __ws_scale(v));
}
template <class T> T cross(T a, T b) {
    T product = 0;
    product.xyz = a.yzx * b.zxy - a.zxy * b.yzx;
    return product;
}

// Relations

#define RELATION(name, test) template <class T, class U> auto name(T x, U y) { return test; }
RELATION(isequal, x == y) RELATION(isnotequal, x != y) RELATION(isgreater, x > y) RELATION(isgreaterequal, x >= y)
RELATION(isless, x < y) RELATION(islessequal, x <= y) RELATION(islessgreater, (x < y) | (x > y))
RELATION(isordered, (x == x) & (y == y)) RELATION(isunordered, (x != x) | (y != y))
#undef RELATION
template <class T> int any(T v) {
    if constexpr (vec_step(T) == 1) return v < 0;
    else if constexpr (__ws_length(v) == 3) return (v.x | v.y | v.z) < 0;
    else return any(v.lo) | any(v.hi);
}
template <class T> int all(T v) { return !any(T(~v)); }
template <class T> T bitselect(T a, T b, T c) {
    auto x = __ws_bits(a), y = __ws_bits(b), z = __ws_bits(c);
    x = x & ~z | y & z;
    return __ws_reinterpret(a, x);
}
template <class T, class M> auto shuffle2(T a, T b, M mask) {
    auto picked = __ws_splat(mask, a.x);
    for (int i = 0; i < vec_step(M); i++) {
        picked[i] = mask[i] & vec_step(T) ? b[mask[i] % vec_step(T)] : a[mask[i] % vec_step(T)];
    }
    return picked;
}
template <class T, class M> auto shuffle(T a, M mask) { return shuffle2(a, a, mask); }

// Copies by a whole work-group. Nothing says which thread moves which element, so the last thread takes the first.

// Tells the checks that a copy starts (1), that it has been made (2), or that its event is waited for (3).
void __ws_mark_event(ulong step, event_t event) { __ws_must_agree(step << 32 | (uint)event); }

// A new event is a hash of the copy's arguments, so that every thread makes the same.
event_t __ws_start_copy(ulong arguments, event_t event) {
    uint hash = arguments ^ arguments >> 32;
    __ws_must_agree(hash);
    if (event == 0) event = hash << 1 | 1;
    __ws_mark_event(1, event);
    return event;
}

template <class T>
event_t async_work_group_strided_copy(local T* to, const global T* from, size_t n, size_t stride, event_t event) {
    event = __ws_start_copy((ulong)to * 31 + (ulong)from * 17 + n * 7 + stride, event);
    for (size_t i = __ws_block_threads() - 1 - __ws_thread_rank(); i < n; i += __ws_block_threads()) {
        to[i] = from[i * stride];
    }
    __ws_mark_event(2, event);
    return event;
}
template <class T>
event_t async_work_group_strided_copy(global T* to, const local T* from, size_t n, size_t stride, event_t event) {
    event = __ws_start_copy((ulong)to * 31 + (ulong)from * 17 + n * 7 + stride, event);
    for (size_t i = __ws_block_threads() - 1 - __ws_thread_rank(); i < n; i += __ws_block_threads()) {
        to[i * stride] = from[i];
    }
    __ws_mark_event(2, event);
    return event;
}
template <class P, class Q> event_t async_work_group_copy(P to, Q from, size_t n, event_t event) {
    return async_work_group_strided_copy(to, from, n, 1, event);
}
void wait_group_events(int n, const event_t* events) {
    for (int i = 0; i < n; i++) __ws_mark_event(3, events[i]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
template <class P> void prefetch(P data, size_t n) {}

// Sub-groups: the functions that need every lane

void sub_group_barrier(uint flags, int scope = 0) { __ws_whole_sync(flags); }
int sub_group_all(int predicate) { return __ws_whole_reduce_min((int)(predicate != 0)); }
int sub_group_any(int predicate) { return __ws_whole_reduce_max((int)(predicate != 0)); }
template <class T> T sub_group_broadcast(T x, uint lane) { return __ws_whole_shuffle(x, lane); }
#define COMBINE(prefix, party, op) \
    template <class T> T prefix##reduce_##op(T x) { return __ws_##party##_reduce_##op(x); } \
    template <class T> T prefix##scan_inclusive_##op(T x) { return __ws_##party##_inclusive_##op(x); } \
    template <class T> T prefix##scan_exclusive_##op(T x) { return __ws_##party##_exclusive_##op(x); }
COMBINE(sub_group_, whole, add) COMBINE(sub_group_, whole, min) COMBINE(sub_group_, whole, max)

// Sub-groups: the functions of the active lanes

COMBINE(sub_group_non_uniform_, active, add) COMBINE(sub_group_non_uniform_, active, mul)
COMBINE(sub_group_non_uniform_, active, min) COMBINE(sub_group_non_uniform_, active, max)
COMBINE(sub_group_non_uniform_, active, and) COMBINE(sub_group_non_uniform_, active, or)
COMBINE(sub_group_non_uniform_, active, xor)
#undef COMBINE
uint4 __ws_pack(ulong lanes) { return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0); }
ulong __ws_all_lanes() { return ~0UL >> (64 - get_sub_group_size()); }
ulong __ws_unpack(uint4 lanes) { return ((ulong)lanes.y << 32 | lanes.x) & __ws_all_lanes(); }
ulong __ws_own_lane() { return 1UL << get_sub_group_local_id(); }
uint4 sub_group_ballot(int predicate) { return __ws_pack(__ws_active_ballot(predicate)); }
int sub_group_inverse_ballot(uint4 lanes) { return (__ws_unpack(lanes) & __ws_own_lane()) != 0; }
int sub_group_ballot_bit_extract(uint4 lanes, uint lane) { return __ws_unpack(lanes) >> lane & 1; }
uint sub_group_ballot_bit_count(uint4 lanes) { return popcount(__ws_unpack(lanes)); }
uint sub_group_ballot_inclusive_scan(uint4 lanes) { return popcount(__ws_unpack(lanes) & (2 * __ws_own_lane() - 1)); }
uint sub_group_ballot_exclusive_scan(uint4 lanes) { return popcount(__ws_unpack(lanes) & (__ws_own_lane() - 1)); }
uint sub_group_ballot_find_lsb(uint4 lanes) { return ctz(__ws_unpack(lanes)); }
uint sub_group_ballot_find_msb(uint4 lanes) { return 63 - clz(__ws_unpack(lanes)); }
uint4 get_sub_group_eq_mask() { return __ws_pack(__ws_own_lane()); }
uint4 get_sub_group_lt_mask() { return __ws_pack(__ws_own_lane() - 1); }
uint4 get_sub_group_le_mask() { return __ws_pack(2 * __ws_own_lane() - 1); }
uint4 get_sub_group_ge_mask() { return __ws_pack(__ws_all_lanes() & ~(__ws_own_lane() - 1)); }
uint4 get_sub_group_gt_mask() { return __ws_pack(__ws_all_lanes() & ~(2 * __ws_own_lane() - 1)); }
int sub_group_elect() { return ctz(__ws_active_ballot(1)) == get_sub_group_local_id(); }
int sub_group_non_uniform_all(int predicate) { return __ws_active_ballot(!predicate) == 0; }
int sub_group_non_uniform_any(int predicate) { return __ws_active_ballot(predicate) != 0; }
template <class T> T sub_group_shuffle(T x, uint lane) { return __ws_active_shuffle(x, lane); }
template <class T> T sub_group_shuffle_xor(T x, uint bits) {
    return __ws_active_shuffle(x, get_sub_group_local_id() ^ bits);
}
template <class T> T sub_group_shuffle_up(T x, uint by) {
    return __ws_active_shuffle(x, get_sub_group_local_id() - by);
}
template <class T> T sub_group_shuffle_down(T x, uint by) {
    return __ws_active_shuffle(x, get_sub_group_local_id() + by);
}
template <class T> T sub_group_non_uniform_broadcast(T x, uint lane) { return __ws_active_shuffle(x, lane); }
template <class T> T sub_group_broadcast_first(T x) { return __ws_active_shuffle(x, ctz(__ws_active_ballot(1))); }
template <class T> int sub_group_non_uniform_all_equal(T x) {
    return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));
}

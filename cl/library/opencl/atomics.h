// OpenCL 2.0's atomic types. Memory is ordered by a fence before a release, and one after an acquire.

typedef int atomic_int, atomic_flag;
typedef uint atomic_uint;
typedef long atomic_long, atomic_intptr_t, atomic_ptrdiff_t;
typedef ulong atomic_ulong, atomic_uintptr_t, atomic_size_t;
typedef float atomic_float;
typedef double atomic_double;

enum memory_order { memory_order_relaxed, memory_order_acquire, memory_order_release, memory_order_acq_rel,
    memory_order_seq_cst };
typedef enum memory_order memory_order;

void atomic_work_item_fence(uint flags, int order, int scope) {
    if (order == memory_order_relaxed) return;
    if (scope <= memory_scope_work_group) __ws_fence_block(flags); else __ws_fence_device(flags);
}
void __ws_release(int order, int scope) {
    if (order >= memory_order_release) atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, scope);
}
void __ws_acquire(int order, int scope) {
    if (order != memory_order_release) atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, scope);
}

#define SCOPE int scope = memory_scope_device
#define OPERATION(name, function) \
    template <class P, class T> auto name##_explicit(P at, T x, int order, SCOPE) { \
        __ws_release(order, scope); \
        auto old = function(at, x); \
        __ws_acquire(order, scope); \
        return old; \
    } \
    template <class P, class T> auto name(P at, T x) { return name##_explicit(at, x, memory_order_seq_cst); }
OPERATION(atomic_exchange, atomic_xchg) OPERATION(atomic_fetch_add, atomic_add) OPERATION(atomic_fetch_sub, atomic_sub)
OPERATION(atomic_fetch_and, atomic_and) OPERATION(atomic_fetch_or, atomic_or) OPERATION(atomic_fetch_xor, atomic_xor)
OPERATION(atomic_fetch_min, atomic_min) OPERATION(atomic_fetch_max, atomic_max)

template <class P, class T> void atomic_init(P at, T x) { *at = x; }
template <class P> auto atomic_load_explicit(P at, int order, SCOPE) {
    auto value = atomic_cmpxchg(at, 0, 0);
    __ws_acquire(order, scope);
    return value;
}
template <class P> auto atomic_load(P at) { return atomic_load_explicit(at, memory_order_seq_cst); }
template <class P, class T> void atomic_store_explicit(P at, T x, int order, SCOPE) {
    __ws_release(order, scope);
    atomic_xchg(at, x);
}
template <class P, class T> void atomic_store(P at, T x) { atomic_store_explicit(at, x, memory_order_seq_cst); }

#define COMPARE(name) \
    template <class P, class Q, class T> \
    bool name##_explicit(P at, Q expected, T desired, int order, int on_failure, SCOPE) { \
        auto wanted = *expected; \
        __ws_release(order, scope); \
        auto old = atomic_cmpxchg(at, wanted, desired); \
        __ws_acquire(order, scope); \
        if (__ws_bits(old) == __ws_bits(wanted)) return true; \
        *expected = old; \
        return false; \
    } \
    template <class P, class Q, class T> bool name(P at, Q expected, T desired) { \
        return name##_explicit(at, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
    }
COMPARE(atomic_compare_exchange_strong) COMPARE(atomic_compare_exchange_weak)

template <class P> bool atomic_flag_test_and_set_explicit(P at, int order, SCOPE) {
    return atomic_exchange_explicit(at, 1, order, scope);
}
template <class P> bool atomic_flag_test_and_set(P at) { return atomic_exchange(at, 1); }
template <class P> void atomic_flag_clear_explicit(P at, int order, SCOPE) {
    atomic_store_explicit(at, 0, order, scope);
}
template <class P> void atomic_flag_clear(P at) { atomic_store(at, 0); }

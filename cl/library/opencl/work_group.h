// OpenCL 2.0's functions of a whole work-group. As in a driver, they pass values through local memory of their own.

// Gives each thread the value of the thread of rank `source`, or `otherwise` if that is negative.
template <class T> T __ws_exchange(T x, int source, T otherwise) {
    const int MOST_THREADS = 1024;
    local T cells[MOST_THREADS];
    cells[__ws_thread_rank()] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    T taken = source >= 0 ? cells[source] : otherwise;
    barrier(CLK_LOCAL_MEM_FENCE);
    return taken;
}

template <class T> T work_group_broadcast(T x, size_t i, size_t j = 0, size_t k = 0) {
    return __ws_exchange(x, i + get_local_size(0) * (j + get_local_size(1) * k), x);
}

template <class T> T __ws_largest() {
    if constexpr (T(0.5) > 0) return INFINITY;
    else return ~0UL >> (64 - 8 * sizeof(T) + (T(-1) < 0));
}
template <class T> T __ws_smallest() {
    if constexpr (T(0.5) > 0) return -INFINITY;
    else return ~__ws_largest<T>();
}

#define COMBINE(op, result, identity) \
    template <class T> T work_group_scan_inclusive_##op(T x) { \
        for (int by = 1; by < __ws_block_threads(); by *= 2) { \
            T before = __ws_exchange<T>(x, __ws_thread_rank() - by, identity); \
            x = result; \
        } \
        return x; \
    } \
    template <class T> T work_group_scan_exclusive_##op(T x) { \
        return __ws_exchange<T>(work_group_scan_inclusive_##op(x), __ws_thread_rank() - 1, identity); \
    } \
    template <class T> T work_group_reduce_##op(T x) { \
        return __ws_exchange(work_group_scan_inclusive_##op(x), __ws_block_threads() - 1, x); \
    }
COMBINE(add, before + x, 0) COMBINE(min, min(before, x), __ws_largest<T>()) COMBINE(max, max(before, x),
    __ws_smallest<T>())

int work_group_all(int predicate) { return __ws_barrier_count(!predicate) == 0; }
int work_group_any(int predicate) { return __ws_barrier_count(predicate) != 0; }

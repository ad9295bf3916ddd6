// libcu++: atomics with scopes, barriers and asynchronous copies.
//
// The simulator orders memory as the hardware does: by a fence before a release, and one after an acquire.

namespace std {
enum memory_order { memory_order_relaxed, memory_order_consume, memory_order_acquire, memory_order_release,
    memory_order_acq_rel, memory_order_seq_cst };
}

namespace cuda {
namespace std = ::std;
using std::memory_order;
using std::memory_order_relaxed;
using std::memory_order_consume;
using std::memory_order_acquire;
using std::memory_order_release;
using std::memory_order_acq_rel;
using std::memory_order_seq_cst;

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
    if (order == memory_order_relaxed) return;
    if (scope >= thread_scope_block) __threadfence_block(); else __threadfence();
}

// The operations on a `T` for the threads of a scope.
template <class T, thread_scope SCOPE> struct __ws_atomics {
    typedef std::conditional_t<sizeof(T) == 8, ulong, std::conditional_t<sizeof(T) == 4, uint,
        std::conditional_t<sizeof(T) == 2, ushort, uint8_t>>> Bits;
    static constexpr bool IS_LOCAL = SCOPE >= thread_scope_block;

    static void fence() { if constexpr (IS_LOCAL) __threadfence_block(); else __threadfence(); }
    static void release(memory_order order) { if (order >= memory_order_release) fence(); }
    static void acquire(memory_order order) {
        if (order != memory_order_relaxed && order != memory_order_release) fence();
    }

    static T swap_if(const T* at, T expected, T desired, memory_order order) {
        release(order);
        Bits old;
        if constexpr (IS_LOCAL) old = atomicCAS_block((Bits*)at, __ws_bits(expected), __ws_bits(desired));
        else old = atomicCAS((Bits*)at, __ws_bits(expected), __ws_bits(desired));
        acquire(order);
        return __ws_reinterpret(desired, old);
    }
    static T load(const T* at, memory_order order) {
        return swap_if(at, 0, 0, order == memory_order_relaxed ? order : memory_order_acquire);
    }
#define OPERATION(name, function) \
    static T name(T* at, T x, memory_order order) { \
        release(order); \
        T old; \
        if constexpr (IS_LOCAL) old = function##_block(at, x); else old = function(at, x); \
        acquire(order); \
        return old; \
    }
    OPERATION(exchange, atomicExch) OPERATION(fetch_add, atomicAdd) OPERATION(fetch_sub, atomicSub)
    OPERATION(fetch_and, atomicAnd) OPERATION(fetch_or, atomicOr) OPERATION(fetch_xor, atomicXor)
    OPERATION(fetch_min, atomicMin) OPERATION(fetch_max, atomicMax)
#undef OPERATION
};

#define FETCH(at, name) \
    T name(T x, memory_order order = memory_order_seq_cst) const { return Atomics::name(at, x, order); }
#define UPDATE(op, name) T operator op##=(T x) const { return name(x) op x; }
#define COMPARE(at, name) \
    bool name(T& expected, T desired, memory_order order = memory_order_seq_cst, \
        memory_order on_failure = memory_order_relaxed) const { \
        T wanted = expected; \
        expected = Atomics::swap_if(at, wanted, desired, order); \
        return __ws_bits(expected) == __ws_bits(wanted); \
    }
#define ATOMIC_METHODS(at) \
    typedef __ws_atomics<T, SCOPE> Atomics; \
    FETCH(at, exchange) FETCH(at, fetch_add) FETCH(at, fetch_sub) FETCH(at, fetch_and) FETCH(at, fetch_or) \
    FETCH(at, fetch_xor) FETCH(at, fetch_min) FETCH(at, fetch_max) \
    UPDATE(+, fetch_add) UPDATE(-, fetch_sub) UPDATE(&, fetch_and) UPDATE(|, fetch_or) UPDATE(^, fetch_xor) \
    COMPARE(at, compare_exchange_strong) COMPARE(at, compare_exchange_weak) \
    T load(memory_order order = memory_order_seq_cst) const { return Atomics::load(at, order); } \
    void store(T x, memory_order order = memory_order_seq_cst) const { \
        exchange(x, order == memory_order_relaxed ? order : memory_order_release); \
    } \
    operator T() const { return load(); } \
    T operator=(T x) const { store(x); return x; } \
    T operator++() const { return fetch_add(1) + 1; } \
    T operator--() const { return fetch_sub(1) - 1; } \
    T operator++(int) const { return fetch_add(1); } \
    T operator--(int) const { return fetch_sub(1); } \
    void wait(T old, memory_order order = memory_order_seq_cst) const { while (load(order) == old) {} } \
    void notify_one() const {} \
    void notify_all() const {}

template <class T, thread_scope SCOPE = thread_scope_system> struct atomic {
    T value;
    atomic() = default;
    constexpr atomic(T value) : value(value) {}
    ATOMIC_METHODS((T*)&value)
};

template <class T, thread_scope SCOPE = thread_scope_system> struct atomic_ref {
    T* address;
    explicit atomic_ref(T& object) : address(&object) {}
    ATOMIC_METHODS(address)
};

template <thread_scope SCOPE> struct __align__(8) barrier {
    typedef __ws_atomics<uint, SCOPE> Atomics;
    typedef ulong arrival_token;
    static constexpr uint PHASE = 1u << 31;
    // The top bit is the phase, and the rest counts the arrivals that it still waits for.
    uint state;
    uint expected;

    arrival_token arrive(uint count = 1) {
        uint before = Atomics::fetch_sub(&state, count, memory_order_acq_rel);
        if ((before & ~PHASE) == count) {
            Atomics::fetch_add(&state, PHASE + Atomics::load(&expected, memory_order_relaxed), memory_order_release);
        }
        return before & PHASE;
    }
    void wait_parity(bool phase) const {
        while ((Atomics::load(&state, memory_order_relaxed) >= PHASE) == phase) {}
        Atomics::fence();
    }
    void wait(arrival_token token) const { wait_parity(token != 0); }
    void arrive_and_wait() { wait(arrive()); }
    void arrive_and_drop() {
        Atomics::fetch_sub(&expected, 1, memory_order_relaxed);
        arrive();
    }
    friend void init(barrier* it, uint count) {
        it->state = count;
        it->expected = count;
    }
};

template <thread_scope SCOPE, long MOST = INT_MAX> struct counting_semaphore {
    typedef __ws_atomics<int, SCOPE> Atomics;
    int count;
    constexpr counting_semaphore(int count = 0) : count(count) {}
    void release(int by = 1) { Atomics::fetch_add(&count, by, memory_order_release); }
    bool try_acquire() {
        int seen = Atomics::load(&count, memory_order_relaxed);
        return seen > 0 && Atomics::swap_if(&count, seen, seen - 1, memory_order_acquire) == seen;
    }
    void acquire() { while (!try_acquire()) {} }
};
template <thread_scope SCOPE> using binary_semaphore = counting_semaphore<SCOPE, 1>;

template <class T, class U> constexpr T ceil_div(T a, U b) { return a / b + (a % b != 0); }

// Copies are done at once, so a pipeline only has to make a block's threads wait for each other's.

template <size_t ALIGNMENT> struct aligned_size_t {
    size_t value;
    explicit aligned_size_t(size_t value) : value(value) {}
    operator size_t() const { return value; }
};

template <thread_scope SCOPE, int STAGES> struct pipeline_shared_state { uint8_t unused; };

template <thread_scope SCOPE> struct pipeline {
    static void producer_acquire() {}
    static void producer_commit() {}
    static void consumer_wait() { if constexpr (SCOPE != thread_scope_thread) __syncthreads(); }
    static void consumer_release() { if constexpr (SCOPE != thread_scope_thread) __syncthreads(); }
};

pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <class Group, thread_scope SCOPE, int STAGES>
pipeline<SCOPE> make_pipeline(Group group, pipeline_shared_state<SCOPE, STAGES>* state) {
    group.sync();
    return {};
}
template <int PRIOR> void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& stages) {}

template <class Sync> void memcpy_async(void* to, const void* from, size_t bytes, Sync& sync) {
    __ws_copy_share(to, from, bytes, 0, 1);
}
template <class Group, class Sync>
void memcpy_async(Group group, void* to, const void* from, size_t bytes, Sync& sync) {
    __ws_copy_share(to, from, bytes, group.thread_rank(), group.size());
}
}

namespace std {
template <class T> using atomic = cuda::atomic<T>;
template <class T> using atomic_ref = cuda::atomic_ref<T>;
using cuda::atomic_thread_fence;
}

void __pipeline_memcpy_async(void* to, const void* from, size_t bytes, size_t zeros = 0) {
    __ws_copy_share(to, from, bytes - zeros, 0, 1);
    memset((char*)to + bytes - zeros, 0, zeros);
}
void __pipeline_commit() {}
void __pipeline_wait_prior(size_t stages) {}

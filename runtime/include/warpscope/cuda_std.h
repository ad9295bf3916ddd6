/* The `cuda::` library, as the host has it. `cuda::std` is the host's own standard library. */
#pragma once

#include <array>
#include <atomic>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

namespace cuda {

namespace std = ::std;
using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

template <class T, thread_scope Scope = thread_scope_system> struct atomic : ::std::atomic<T> {
    atomic() = default;
    constexpr atomic(T value) : ::std::atomic<T>(value) {}
    using ::std::atomic<T>::operator=;
};

/* These are used only on the device. The host needs their names, which appear in functions' parameters. */
template <class T, thread_scope Scope = thread_scope_system> class atomic_ref {
    T* address;
};
template <thread_scope Scope> class alignas(8) barrier {
    unsigned long long state;
};
template <thread_scope Scope> class pipeline {};
template <thread_scope Scope, int Stages> class pipeline_shared_state {};
template <size_t Alignment> struct aligned_size_t {
    size_t value;
};

}

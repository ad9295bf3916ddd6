// What the C that src/lang/ptx makes of inline PTX calls.

// A register's bits as another type of the same size. Between sizes, a number keeps its value.
template <class T, class U> T __ws_ptx_as(U x) {
    if constexpr (sizeof(T) == sizeof(U) && __ws_is_number(T()) && __ws_is_number(x)) return __ws_reinterpret(T(), x);
    else return (T)x;
}

template <class T> struct __ws_ptx_vector1 { T v0; };
template <class T> struct __align__(2 * sizeof(T)) __ws_ptx_vector2 { T v0, v1; };
template <class T> struct __align__(4 * sizeof(T)) __ws_ptx_vector4 { T v0, v1, v2, v3; };

ushort __ws_ptx_half(uint whole, int index) { return whole >> 16 * index; }
uint __ws_ptx_half(unsigned long long whole, int index) { return whole >> 32 * index; }

// A float always saturates on its way to an integer.
template <class To, bool SATURATES, class From> To __ws_ptx_convert(From x) {
    if constexpr (To(0.5f) > 0) {
        return SATURATES ? __ws_fmin(__ws_fmax((To)x, To(0)), To(1)) : (To)x;
    } else if constexpr (sizeof(To) < 8 && (From(0.5f) > 0 ? sizeof(To) < 4 : SATURATES)) {
        const long HIGH = To(-1) < 0 ? (1L << 8 * sizeof(To) - 1) - 1 : (long)To(-1);
        return __ws_clamp(__ws_convert_long_sat(x), To(-1) < 0 ? -HIGH - 1 : 0, HIGH);
    } else {
        return x;
    }
}

// It is unsigned, because a device's compiler may assume that a signed product never overflows.
ulong __ws_ptx_wide(long x) { return x; }

template <class T> T __ws_ptx_add(T a, T b, bool carry_in, bool& carry_out) {
    auto sum = __ws_bits(a) + __ws_bits(b) + carry_in;
    carry_out = sum < __ws_bits(a) || (carry_in && sum == __ws_bits(a));
    return sum;
}
template <class T> T __ws_ptx_subtract(T a, T b, bool borrow_in, bool& borrow_out) {
    borrow_out = __ws_bits(a) < __ws_bits(b) || (borrow_in && a == b);
    return a - b - borrow_in;
}

template <class T> T __ws_ptx_byte_distance(T a, T b) {
    T sum = 0;
    for (int left = 0; left < 32; left += 8) sum += __ws_abs_diff(a << left >> 24, b << left >> 24);
    return sum;
}

template <class T> T __ws_ptx_abs(T x) { return abs(x); }
template <class T> T __ws_ptx_not(T x) { return ~x; }
bool __ws_ptx_not(bool x) { return !x; }

template <class T> uint __ws_ptx_bfind(T x) { return 8 * sizeof(T) - 1 - __ws_clz(x < 0 ? ~x : x); }

// A signed field is extended by its top bit, or by the number's where it runs past the end.
template <class T> T __ws_ptx_bfe(T x, uint start, uint length) {
    const uint WIDTH = 8 * sizeof(T);
    uint unused = WIDTH - min(length & 255, WIDTH);
    return unused == WIDTH ? 0 : x >> (start & 255) << unused >> unused;
}

template <class T> T __ws_ptx_bfi(T field, T base, uint start, uint length) {
    T mask = ~(~T(0) << (length & 255)) << (start & 255);
    return base & ~mask | field << (start & 255) & mask;
}

// Unlike `__byte_perm`, the top bit of each selector spreads its byte's sign.
uint __ws_ptx_prmt(uint x, uint y, uint selector) {
    uint picked = __byte_perm(x, y, selector);
    for (int i = 0; i < 4; i++) {
        uint byte = 255u << 8 * i;
        if (selector >> 4 * i & 8) picked = picked >> 8 * i & 128 ? picked | byte : picked & ~byte;
    }
    return picked;
}

// Bit `4a + 2b + c` of the table is the result for those bits.
uint __ws_ptx_lop3(uint a, uint b, uint c, uint table) {
    uint result = 0;
    for (int row = 0; row < 8; row++) {
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    return result;
}

// A shuffle's third source holds 32 less the width in its second byte, and in its first a bound that is always `usual`.
int __ws_ptx_width(uint packed, uint usual) {
    int width = 32 - (packed >> 8 & 31);
    assert((packed & (width - 1)) == (usual & (width - 1)));
    return width;
}

template <class T> T __ws_ptx_atomic_add(T* at, T x) { return atomicAdd(at, x); }
template <class T> T __ws_ptx_atomic_exchange(T* at, T x) { return atomicExch(at, x); }
template <class T> T __ws_ptx_atomic_cas(T* at, T expected, T x) { return atomicCAS(at, expected, x); }
template <class T> T __ws_ptx_acquire(T* at) {
    T value = __ws_ptx_atomic_cas<T>(at, 0, 0);
    __threadfence();
    return value;
}

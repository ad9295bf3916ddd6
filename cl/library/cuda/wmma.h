// mma.h: a warp multiplies small matrices, whose elements its lanes hold between them.
//
// A matrix is cut into tiles of 8 by 8, and each lane has two neighbours of every tile, as on sm_80 and later. Every
// function needs all 32 lanes, so one that is missing is found as it is for a shuffle.

namespace nvcuda { namespace wmma {
struct matrix_a {};
struct matrix_b {};
struct accumulator {};
struct row_major { static constexpr bool IS_BY_ROWS = true; };
struct col_major { static constexpr bool IS_BY_ROWS = false; };
enum layout_t { mem_row_major, mem_col_major };
namespace precision { struct tf32 {}; }

template <class T> struct __ws_element {
    typedef T Stored;
    typedef decltype(T() + 0.0f) Factor;
    static Factor factor(T x) { return x; }
};
#define INTEGER(T) \
    template <> struct __ws_element<T> { \
        typedef T Stored; \
        typedef int Factor; \
        static int factor(T x) { return x; } \
    };
INTEGER(signed char) INTEGER(unsigned char)
#undef INTEGER
template <> struct __ws_element<precision::tf32> {
    typedef float Stored, Factor;
    static float factor(float x) { return __ws_as_float(__ws_as_uint(x) & 0xffffe000u); }
};
float __float_to_tf32(float x) { return __ws_as_float(__ws_as_uint(x) + 0x1000u & 0xffffe000u); }

// A lane's pair lies along a row of A, but down a column of B. A line is such a row or column, and a band is 8 lines.
template <int LINE_COUNT, int LINE_LENGTH, bool ROWS, bool BAND_BY_BAND> struct __ws_tiling {
    static constexpr int HELD = LINE_COUNT * LINE_LENGTH / 32;
    static constexpr bool IS_ROWS = ROWS;
    // How far apart the numbers of neighbouring tiles are: from band to band, and along a band.
    static constexpr int BAND_STEP = BAND_BY_BAND ? LINE_LENGTH / 8 : 1;
    static constexpr int ALONG_STEP = BAND_BY_BAND ? 1 : LINE_COUNT / 8;
    static int band_of(int tile) { return tile / BAND_STEP % (LINE_COUNT / 8); }
    static int place_of(int tile) { return tile / ALONG_STEP % (LINE_LENGTH / 8); }
};
// A product of 8 rows is worked out as its transpose.
template <class Use, int M, int N, int K>
struct __ws_shape : __ws_tiling<M == 8 ? N : M, M == 8 ? M : N, M != 8, false> {};
template <int M, int N, int K> struct __ws_shape<matrix_a, M, N, K> : __ws_tiling<M, K, true, false> {};
template <int M, int N, int K> struct __ws_shape<matrix_b, M, N, K> : __ws_tiling<N, K, false, true> {};

// A factor of halves has room for 16, and repeats what it holds.
template <class T, class Layout, int HELD> struct __ws_room { static constexpr int COUNT = HELD; };
template <int HELD> struct __ws_room<__half, row_major, HELD> { static constexpr int COUNT = 16; };
template <int HELD> struct __ws_room<__half, col_major, HELD> { static constexpr int COUNT = 16; };

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    static_assert(M * N == 256 && M >= 8 && N >= 8 && (K == 16 || (K == 8 && M == 16)),
                  "warpscope has fragments of 16x16x16, 32x8x16, 8x32x16 and 16x16x8");
    typedef __ws_shape<Use, M, N, K> Shape;
    typedef __ws_element<T> Element;
    typedef typename Element::Stored element_type, storage_element_type;
    static constexpr int HELD = Shape::HELD;
    static constexpr int num_elements = __ws_room<T, Layout, HELD>::COUNT;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];

    // Where this lane's element `i` lies in memory.
    static uint offset(int i, uint stride, bool is_by_rows) {
        int tile = i % HELD / 2;
        int line = __ws_lane() % 32 / 4 + Shape::band_of(tile) * 8;
        int along = __ws_lane() % 4 * 2 + i % 2 + Shape::place_of(tile) * 8;
        return is_by_rows == Shape::IS_ROWS ? line * stride + along : along * stride + line;
    }
    static void check(const element_type* matrix, uint stride) {
        // CUDA asks for a start on 32 bytes, but tiles that start on 16 are common, and they work.
        __ws_require_aligned_matrix(((size_t)matrix | stride * sizeof(element_type)) % (sizeof(T) == 1 ? 8 : 16) == 0);
    }
    void load(const element_type* from, uint stride, bool is_by_rows) {
        check(from, stride);
        __syncwarp();
        for (int i = 0; i < HELD; i++) x[i] = from[offset(i, stride, is_by_rows)];
        for (int i = HELD; i < num_elements; i++) x[i] = x[i - HELD];
        __syncwarp();
    }
    // The element at `along` of a line in `band`, from the lane that holds it.
    auto fetch(int band, int line, int along) const {
        element_type own = x[(band * Shape::BAND_STEP + along / 8 * Shape::ALONG_STEP) * 2 + along % 2];
        return Element::factor(__shfl_sync(0xffffffff, own, line * 4 + along % 8 / 2, 32));
    }
};

template <class Fragment> void fill_fragment(Fragment& a, typename Fragment::element_type value) {
    for (int i = 0; i < Fragment::num_elements; i++) a.x[i] = value;
}

template <class Use, int M, int N, int K, class T, class Layout>
void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& a, const typename __ws_element<T>::Stored* from, uint stride) {
    a.load(from, stride, Layout::IS_BY_ROWS);
}
template <int M, int N, int K, class T>
void load_matrix_sync(fragment<accumulator, M, N, K, T>& a, const T* from, uint stride, layout_t layout) {
    a.load(from, stride, layout == mem_row_major);
}
template <int M, int N, int K, class T>
void store_matrix_sync(T* to, const fragment<accumulator, M, N, K, T>& a, uint stride, layout_t layout) {
    a.check(to, stride);
    __syncwarp();
    for (int i = 0; i < a.num_elements; i++) to[a.offset(i, stride, layout == mem_row_major)] = a.x[i];
    __syncwarp();
}

// The largest power of two that is no larger than `x`'s magnitude.
float __ws_leading_bit(float x) { return __ws_as_float(__ws_as_uint(x) & 0x7f800000u); }

// `sum` plus a dot product, as an H100 adds them: each term is cut 25 bits below the largest, and so is the total.
template <class Sum, int K> Sum __ws_accumulate(float sum, const float* a, const float* b) {
    float largest = __ws_leading_bit(sum);
    float plain = sum;
    for (int k = 0; k < K; k++) {
        largest = __ws_fmax(largest, __ws_leading_bit(a[k]) * __ws_leading_bit(b[k]));
        plain += a[k] * b[k];
    }
    if (!__ws_isfinite(plain) || largest < 0x1p-100f) return plain;
    float scale = 0x1p25f / largest;
    long total = sum * scale;
    for (int k = 0; k < K; k++) total += (long)(a[k] * b[k] * scale);
    if constexpr (sizeof(Sum) == 4) return __ws_convert_float_rtz(total) / scale;
    // An odd last bit marks what was cut, so that a half is rounded only once.
    float cut = __ws_convert_float_rtz(total);
    return __ws_as_float(__ws_as_uint(cut) | ((long)cut != total)) / scale;
}
template <class Sum, int K, class T> Sum __ws_accumulate(Sum sum, const T* a, const T* b) {
    for (int k = 0; k < K; k++) sum += a[k] * b[k];
    return sum;
}

// The lines of `a` become those of `d`, whose size is `M` by `N`.
template <int M, int N, int K, class D, class A, class B, class C>
void __ws_multiply(D* d, const A& a, const B& b, const C& c) {
    typedef typename A::Element::Factor Factor;
    Factor rows[M / 8][K];
    Factor columns[N / 4][K];
    for (int k = 0; k < K; k++) {
        for (int i = 0; i < M / 8; i++) rows[i][k] = a.fetch(i, __ws_lane() % 32 / 4, k);
        for (int i = 0; i < N / 4; i++) columns[i][k] = b.fetch(i / 2, __ws_lane() % 4 * 2 + i % 2, k);
    }
    for (int i = 0; i < 8; i++) {
        int tile = i / 2;
        const Factor* row = rows[tile % (M / 8)];
        const Factor* column = columns[tile / (M / 8) * 2 + i % 2];
        d[i] = __ws_accumulate<D, K>((Factor)c.x[i], row, column);
    }
}

template <int M, int N, int K, class D, class A, class B, class C>
void mma_sync(fragment<accumulator, M, N, K, D>& d, const A& a, const B& b, const C& c, bool saturates = false) {
    if constexpr (M == 8) __ws_multiply<N, M, K>(d.x, b, a, c);
    else __ws_multiply<M, N, K>(d.x, a, b, c);
}
} }

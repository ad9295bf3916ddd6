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
    static T factor(T x) { return x; }
};
template <> struct __ws_element<precision::tf32> {
    typedef float Stored;
    static float factor(float x) { return __ws_as_float(__ws_as_uint(x) & 0xffffe000u); }
};
float __float_to_tf32(float x) { return __ws_as_float(__ws_as_uint(x) + 0x1000u & 0xffffe000u); }

// A lane's pair lies along a row of A and of the accumulator, but down a column of B. A line is such a row or column.
template <class Use, int M, int N, int K> struct __ws_shape { static constexpr int LINES = M, LENGTH = N; static constexpr bool IS_ROWS = true; };
template <int M, int N, int K> struct __ws_shape<matrix_a, M, N, K> { static constexpr int LINES = M, LENGTH = K; static constexpr bool IS_ROWS = true; };
template <int M, int N, int K> struct __ws_shape<matrix_b, M, N, K> { static constexpr int LINES = N, LENGTH = K; static constexpr bool IS_ROWS = false; };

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
    static constexpr int HELD = Shape::LINES * Shape::LENGTH / 32;
    static constexpr int num_elements = __ws_room<T, Layout, HELD>::COUNT;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];

    // Where this lane's element `i` lies in memory.
    static uint offset(int i, uint stride, bool is_by_rows) {
        int tile = i % HELD / 2;
        int line = __ws_lane() % 32 / 4 + tile % (Shape::LINES / 8) * 8;
        int along = __ws_lane() % 4 * 2 + i % 2 + tile / (Shape::LINES / 8) * 8;
        return is_by_rows == Shape::IS_ROWS ? line * stride + along : along * stride + line;
    }
    void load(const element_type* from, uint stride, bool is_by_rows) {
        __syncwarp();
        for (int i = 0; i < HELD; i++) x[i] = from[offset(i, stride, is_by_rows)];
        for (int i = HELD; i < num_elements; i++) x[i] = x[i - HELD];
        __syncwarp();
    }
    // The element at `along` of a line of the tiles numbered `band`, from the lane that holds it.
    element_type fetch(int band, int line, int along) const {
        element_type own = x[(band + along / 8 * (Shape::LINES / 8)) * 2 + along % 2];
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
template <int M, int N, int K, class T> void load_matrix_sync(fragment<accumulator, M, N, K, T>& a, const T* from, uint stride, layout_t layout) {
    a.load(from, stride, layout == mem_row_major);
}
template <int M, int N, int K, class T> void store_matrix_sync(T* to, const fragment<accumulator, M, N, K, T>& a, uint stride, layout_t layout) {
    __syncwarp();
    for (int i = 0; i < a.num_elements; i++) to[a.offset(i, stride, layout == mem_row_major)] = a.x[i];
    __syncwarp();
}

// Products are summed without rounding, and each result is rounded once.
template <int M, int N, int K, class D, class A, class B, class C>
void mma_sync(fragment<accumulator, M, N, K, D>& d, const A& a, const B& b, const C& c, bool saturates = false) {
    int row = __ws_lane() % 32 / 4;
    int column = __ws_lane() % 4 * 2;
    for (int tile = 0; tile < 4; tile++) {
        double left = c.x[2 * tile];
        double right = c.x[2 * tile + 1];
        for (int k = 0; k < K; k++) {
            double factor = a.fetch(tile % (M / 8), row, k);
            left += factor * b.fetch(tile / (M / 8), column, k);
            right += factor * b.fetch(tile / (M / 8), column + 1, k);
        }
        d.x[2 * tile] = left;
        d.x[2 * tile + 1] = right;
    }
}
} }

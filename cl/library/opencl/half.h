// Loads and stores of halves. Those with an `a` take a vector of three to have the room of four.

#define STORES(name, n, stride, mode) \
    template <class T, class P> void name##n##mode(T x, size_t index, P to) { \
        vstore##n(convert_half##n##mode(x), 0, to + index * stride); \
    }
#define VECTORS(a, n, stride) \
    template <class P> float##n vload##a##_half##n(size_t index, P from) { \
        return convert_float##n(vload##n(0, from + index * stride)); \
    } \
    STORES(vstore##a##_half, n, stride, ) STORES(vstore##a##_half, n, stride, _rte) \
    STORES(vstore##a##_half, n, stride, _rtz) \
    STORES(vstore##a##_half, n, stride, _rtp) STORES(vstore##a##_half, n, stride, _rtn)
VECTORS(, 2, 2) VECTORS(, 3, 3) VECTORS(, 4, 4) VECTORS(, 8, 8) VECTORS(, 16, 16)
VECTORS(a, 2, 2) VECTORS(a, 3, 4) VECTORS(a, 4, 4) VECTORS(a, 8, 8) VECTORS(a, 16, 16)

template <class P> float vload_half(size_t index, P from) { return from[index]; }
#define STORE(mode) \
    template <class T, class P> void vstore_half##mode(T x, size_t index, P to) { to[index] = convert_half##mode(x); }
STORE() STORE(_rte) STORE(_rtz) STORE(_rtp) STORE(_rtn)

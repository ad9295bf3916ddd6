// The smaller Khronos extensions: clustered and logical sub-group functions, bit fields, and integer dot products.

ulong __ws_cluster(uint size) {
    return __ws_active_ballot(1) & ~0UL >> (64 - size) << (get_sub_group_local_id() & ~(size - 1));
}
#define CLUSTERED(op) \
    template <class T> T sub_group_clustered_reduce_##op(T x, uint size) { \
        return __ws_masked_reduce_##op(__ws_cluster(size), x); \
    }
CLUSTERED(add) CLUSTERED(mul) CLUSTERED(min) CLUSTERED(max) CLUSTERED(and) CLUSTERED(or) CLUSTERED(xor)

#define LOGICAL(op) \
    int sub_group_clustered_reduce_logical_##op(int x, uint size) { \
        return sub_group_clustered_reduce_##op(x != 0 ? 1 : 0, size); \
    } \
    int sub_group_non_uniform_reduce_logical_##op(int x) { return __ws_active_reduce_##op(x != 0 ? 1 : 0); } \
    int sub_group_non_uniform_scan_inclusive_logical_##op(int x) { \
        return __ws_active_inclusive_##op(x != 0 ? 1 : 0); \
    } \
    int sub_group_non_uniform_scan_exclusive_logical_##op(int x) { \
        return __ws_active_exclusive_##op(x != 0 ? 1 : 0) & 1; \
    }
LOGICAL(and) LOGICAL(or) LOGICAL(xor)

template <class T> T sub_group_clustered_rotate(T x, int by, uint size) {
    uint lane = get_sub_group_local_id();
    return __ws_active_shuffle(x, lane & ~(size - 1) | lane + by & (size - 1));
}
template <class T> T sub_group_rotate(T x, int by) {
    return sub_group_clustered_rotate(x, by, get_max_sub_group_size());
}

#define WIDTH(T) (8 * sizeof(T) / vec_step(T))
template <class T> T bit_reverse(T x) {
    T reversed = 0;
    for (int i = 0; i < WIDTH(T); i++) reversed = reversed << 1 | x >> i & 1;
    return reversed;
}
template <class T> T bitfield_insert(T base, T field, uint start, uint length) {
    T mask = length == 0 ? 0 : ~0UL >> (64 - length) << start;
    return base & ~mask | field << start & mask;
}
template <class T> auto bitfield_extract_unsigned(T base, uint start, uint length) {
    auto field = __ws_bits(base);
    field = field >> start & (length == 0 ? 0 : ~0UL >> (64 - length));
    return field;
}
#define SIGNED(n) \
    char##n __ws_signed(uchar##n x) { return as_char##n(x); } \
    short##n __ws_signed(ushort##n x) { return as_short##n(x); } \
    int##n __ws_signed(uint##n x) { return as_int##n(x); } \
    long##n __ws_signed(ulong##n x) { return as_long##n(x); }
SIGNED() SIGNED(2) SIGNED(3) SIGNED(4) SIGNED(8) SIGNED(16)
template <class T> auto bitfield_extract_signed(T base, uint start, uint length) {
    auto field = __ws_signed(bitfield_extract_unsigned(base, start, length));
    field <<= WIDTH(T) - length;
    field >>= WIDTH(T) - length;
    return field;
}

#define DOT(signs, A, B, T) \
    T dot_acc_sat(A##4 a, B##4 b, T sum) { return add_sat(dot(a, b), sum); } \
    T dot_4x8packed_##signs##_##T(uint a, uint b) { return dot(as_##A##4(a), as_##B##4(b)); } \
    T dot_acc_sat_4x8packed_##signs##_##T(uint a, uint b, T sum) { \
        return dot_acc_sat(as_##A##4(a), as_##B##4(b), sum); \
    }
DOT(uu, uchar, uchar, uint) DOT(ss, char, char, int) DOT(us, uchar, char, int) DOT(su, char, uchar, int)

void async_work_group_copy_fence(uint flags) { barrier(flags); }

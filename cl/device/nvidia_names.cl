// OpenCL's common sub-group functions for NVIDIA, so that a kernel's own text builds there. Follows nvidia.cl.

#define get_sub_group_local_id ws_get_sub_group_local_id
#define get_sub_group_id ws_get_sub_group_id
#define get_max_sub_group_size ws_get_max_sub_group_size
#define get_sub_group_size ws_get_sub_group_size
#define get_num_sub_groups ws_get_num_sub_groups
#define WS_WHOLE (0xffffffffu >> (32 - ws_get_sub_group_size()))

#define sub_group_barrier(...) ws_sync_whole()
#define sub_group_ballot(vote) ((uint4)((uint)ws_ballot(ws_active(), vote), 0, 0, 0))
#define sub_group_any(vote) (ws_ballot(WS_WHOLE, vote) != 0)
#define sub_group_all(vote) (ws_ballot(WS_WHOLE, !(vote)) == 0)

#define WS_OVERLOAD __attribute__((overloadable))
#define WS_COMBINE(T, name, identity, rule) \
    WS_OVERLOAD T ws_##name(T x, uint below) { \
        T a = identity; \
        for (uint lane = 0; lane < ws_get_sub_group_size(); lane++) { \
            T b = ws_take(WS_WHOLE, x, lane); \
            a = lane < below ? rule : a; \
        } \
        return a; \
    }
#define WS_TYPE(T, least, most, take) \
    WS_OVERLOAD T ws_take(ulong lanes, T x, uint lane) { return take; } \
    WS_COMBINE(T, add, 0, a + b) WS_COMBINE(T, min, most, min(a, b)) WS_COMBINE(T, max, least, max(a, b))
#define WS_NARROW(T) as_##T(ws_shuffle_word(lanes, as_uint(x), lane))
#define WS_WIDE(T) as_##T((uint2)(ws_shuffle_word(lanes, as_uint2(x).x, lane), ws_shuffle_word(lanes, as_uint2(x).y, lane)))
WS_TYPE(int, INT_MIN, INT_MAX, WS_NARROW(int))
WS_TYPE(uint, 0, UINT_MAX, WS_NARROW(uint))
WS_TYPE(float, -INFINITY, INFINITY, WS_NARROW(float))
WS_TYPE(long, LONG_MIN, LONG_MAX, WS_WIDE(long))
WS_TYPE(ulong, 0, ULONG_MAX, WS_WIDE(ulong))
WS_TYPE(double, -INFINITY, INFINITY, WS_WIDE(double))

#define sub_group_broadcast(x, lane) ws_take(WS_WHOLE, x, lane)
#define sub_group_shuffle(x, lane) ws_take(ws_active(), x, lane)
#define sub_group_shuffle_xor(x, bits) sub_group_shuffle(x, get_sub_group_local_id() ^ (bits))
#define sub_group_shuffle_up(x, by) sub_group_shuffle(x, get_sub_group_local_id() - (by))
#define sub_group_shuffle_down(x, by) sub_group_shuffle(x, get_sub_group_local_id() + (by))
#define sub_group_reduce_add(x) ws_add(x, 32)
#define sub_group_reduce_min(x) ws_min(x, 32)
#define sub_group_reduce_max(x) ws_max(x, 32)
#define sub_group_scan_inclusive_add(x) ws_add(x, get_sub_group_local_id() + 1)
#define sub_group_scan_inclusive_min(x) ws_min(x, get_sub_group_local_id() + 1)
#define sub_group_scan_inclusive_max(x) ws_max(x, get_sub_group_local_id() + 1)
#define sub_group_scan_exclusive_add(x) ws_add(x, get_sub_group_local_id())
#define sub_group_scan_exclusive_min(x) ws_min(x, get_sub_group_local_id())
#define sub_group_scan_exclusive_max(x) ws_max(x, get_sub_group_local_id())

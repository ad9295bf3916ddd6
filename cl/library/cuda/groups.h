// cooperative_groups.h

// The blocks of a grid add up to 2^31 here, so its top bit flips when the last arrives and the rest is 0 again.
__device__ uint __ws_grid_barrier;

// Shuffles a value of any type, a word at a time.
template <class T> T __ws_group_shuffle(ulong lanes, T x, uint lane) {
    if constexpr (__ws_is_number(x)) {
        return __ws_masked_shuffle(lanes, x, lane);
    } else {
        union { T whole; uint words[(sizeof(T) + 3) / 4]; } parts = {};
        parts.whole = x;
        for (int i = 0; i < (sizeof(T) + 3) / 4; i++) parts.words[i] = __ws_masked_shuffle(lanes, parts.words[i], lane);
        return parts.whole;
    }
}

namespace cooperative_groups {
uint __ws_rank_among(ulong lanes) { return __ws_popcount(lanes & ((1UL << __ws_lane()) - 1)); }

// Some lanes of a warp, or where there are none the whole block.
struct thread_group {
    ulong lanes;
    uint size() const { return lanes ? __ws_popcount(lanes) : __ws_block_threads(); }
    uint num_threads() const { return size(); }
    uint thread_rank() const { return lanes ? __ws_rank_among(lanes) : __ws_thread_rank(); }
    void sync() const { if (lanes) __ws_masked_sync(lanes, 3); else __syncthreads(); }
};

struct thread_block {
    static void sync() { __syncthreads(); }
    static uint size() { return __ws_block_threads(); }
    static uint num_threads() { return size(); }
    static uint thread_rank() { return __ws_thread_rank(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
    operator thread_group() const { return {0}; }
};

struct grid_group {
    static bool is_valid() { return true; }
    static unsigned long long num_blocks() { return (ulong)gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + (ulong)gridDim.y * blockIdx.z);
    }
    static unsigned long long size() { return num_blocks() * __ws_block_threads(); }
    static unsigned long long num_threads() { return size(); }
    static unsigned long long thread_rank() { return block_rank() * __ws_block_threads() + __ws_thread_rank(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 group_dim() { return gridDim; }
    static dim3 dim_blocks() { return gridDim; }
    static void sync() {
        __syncthreads();
        if (__ws_thread_rank() == 0) {
            uint share = block_rank() == 0 ? 0x80000000u - (num_blocks() - 1) : 1;
            __threadfence();
            uint before = atomicAdd(&__ws_grid_barrier, share);
            while (((atomicOr(&__ws_grid_barrier, 0) ^ before) & 0x80000000u) == 0) {}
            __threadfence();
        }
        __syncthreads();
    }
};

template <uint N, class Parent = void> struct thread_block_tile {
    static_assert(N <= 32 && (N & (N - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");
    // The number of threads in the group that was partitioned.
    uint parent;
    static constexpr uint size() { return N; }
    static constexpr uint num_threads() { return N; }
    static uint thread_rank() { return __ws_lane() % N; }
    uint meta_group_rank() const { return __ws_thread_rank() % parent / N; }
    uint meta_group_size() const { return (parent + N - 1) / N; }
    static uint first() { return __ws_lane() & ~(N - 1); }
    static ulong lanes() { return ~0UL >> (64 - N) << first(); }
    static void sync() { __ws_masked_sync(lanes(), 3); }
    template <class T> static T shfl(T x, int lane) { return __ws_group_shuffle(lanes(), x, __ws_at(lane, N)); }
    template <class T> static T shfl_up(T x, int by) { return __ws_group_shuffle(lanes(), x, __ws_up(by, N)); }
    template <class T> static T shfl_down(T x, int by) { return __ws_group_shuffle(lanes(), x, __ws_down(by, N)); }
    template <class T> static T shfl_xor(T x, int bits) { return __ws_group_shuffle(lanes(), x, __ws_xor(bits, N)); }
    static uint ballot(int predicate) { return __ws_masked_ballot(lanes(), predicate) >> first(); }
    static int any(int predicate) { return ballot(predicate) != 0; }
    static int all(int predicate) { return ballot(!predicate) == 0; }
    template <class T> static uint match_any(T x) { return __ws_masked_match(lanes(), +x) >> first(); }
    template <class T> static uint match_all(T x, int& same) {
        uint alike = match_any(x);
        same = alike == ballot(1);
        return same ? alike : 0;
    }
    explicit thread_block_tile(uint parent) : parent(parent) {}
    template <class Other> thread_block_tile(thread_block_tile<N, Other> same) : parent(same.parent) {}
    operator thread_group() const { return {lanes()}; }
};

struct coalesced_group {
    ulong members;
    ulong lanes() const { return members; }
    uint size() const { return __ws_popcount(members); }
    uint num_threads() const { return size(); }
    uint thread_rank() const { return __ws_rank_among(members); }
    static uint meta_group_rank() { return 0; }
    static uint meta_group_size() { return 1; }
    void sync() const { __ws_masked_sync(members, 3); }
    uint lane_of(uint rank) const {
        ulong rest = members;
        for (uint i = 0; i < rank; i++) rest &= rest - 1;
        return __ws_ctz(rest);
    }
    // A mask of lanes, as a mask of ranks.
    uint ranks_in(ulong chosen) const {
        uint ranks = 0;
        for (uint rank = 0; rank < size(); rank++) ranks |= (chosen >> lane_of(rank) & 1) << rank;
        return ranks;
    }
    template <class T> T shfl(T x, uint rank) const { return __ws_group_shuffle(members, x, lane_of(rank % size())); }
    template <class T> T shfl_up(T x, uint by) const {
        return shfl(x, thread_rank() >= by ? thread_rank() - by : thread_rank());
    }
    template <class T> T shfl_down(T x, uint by) const {
        return shfl(x, thread_rank() + by < size() ? thread_rank() + by : thread_rank());
    }
    uint ballot(int predicate) const { return ranks_in(__ws_masked_ballot(members, predicate)); }
    int any(int predicate) const { return __ws_masked_ballot(members, predicate) != 0; }
    int all(int predicate) const { return __ws_masked_ballot(members, !predicate) == 0; }
    template <class T> uint match_any(T x) const { return ranks_in(__ws_masked_match(members, +x)); }
    template <class T> uint match_all(T x, int& same) const {
        uint alike = match_any(x);
        same = alike == ballot(1);
        return same ? alike : 0;
    }
    operator thread_group() const { return {members}; }
};

thread_block this_thread_block() { return {}; }
grid_group this_grid() { return {}; }
thread_block_tile<1> this_thread() { return {1}; }
coalesced_group coalesced_threads() { return {__ws_active_ballot(1)}; }
template <uint N, class Group> thread_block_tile<N> tiled_partition(Group parent) { return {(uint)parent.size()}; }
template <class Group> thread_group tiled_partition(Group parent, uint size) {
    return {~0UL >> (64 - size) << (__ws_lane() & ~(size - 1))};
}
template <class Group, class T> coalesced_group labeled_partition(Group parent, T label) {
    return {__ws_masked_match(parent.lanes(), (ulong)label)};
}
template <class Group> coalesced_group binary_partition(Group parent, bool side) {
    return labeled_partition(parent, side);
}
coalesced_group tiled_partition(coalesced_group parent, uint size) {
    return labeled_partition(parent, parent.thread_rank() / size);
}
template <class Group> void sync(Group group) { group.sync(); }
template <class Group> void synchronize(Group group) { group.sync(); }
template <class Group, class F> void invoke_one(Group group, F work) { if (group.thread_rank() == 0) work(); }
template <class Group, class F> auto invoke_one_broadcast(Group group, F work) {
    decltype(work()) result = {};
    if (group.thread_rank() == 0) result = work();
    return group.shfl(result, 0);
}

// The copy is done at once, but each thread does only its share, so the others must still wait for it.
template <class Group> void memcpy_async(Group group, void* to, const void* from, size_t bytes) {
    __ws_copy_share(to, from, bytes, group.thread_rank(), group.size());
}
template <class Group, class T> void memcpy_async(Group group, T* to, size_t room, const T* from, size_t count) {
    memcpy_async(group, to, from, min(room, count) * sizeof(T));
}
template <class Group> void wait(Group group) { group.sync(); }
template <uint STAGE, class Group> void wait_prior(Group group) { group.sync(); }

#define OPERATION(name, result) template <class T> struct name { T operator()(T a, T b) const { return result; } };
OPERATION(plus, a + b) OPERATION(less, b < a ? b : a) OPERATION(greater, a < b ? b : a)
OPERATION(bit_and, a & b) OPERATION(bit_or, a | b) OPERATION(bit_xor, a ^ b)
template <class Tile, class T, class Op> T reduce(Tile tile, T x, Op op) {
    for (int bits = Tile::size() / 2; bits > 0; bits /= 2) x = op(x, tile.shfl_xor(x, bits));
    return x;
}
template <class Tile, class T, class Op> T inclusive_scan(Tile tile, T x, Op op) {
    for (int by = 1; by < tile.size(); by *= 2) {
        T before = tile.shfl_up(x, by);
        if (tile.thread_rank() >= by) x = op(before, x);
    }
    return x;
}
template <class T, class Op> T reduce(coalesced_group group, T x, Op op) {
    return group.shfl(inclusive_scan(group, x, op), group.size() - 1);
}
template <class Tile, class T, class Op> T exclusive_scan(Tile tile, T x, Op op) {
    T before = tile.shfl_up(inclusive_scan(tile, x, op), 1);
    return tile.thread_rank() ? before : T();
}
template <class Tile, class T> T inclusive_scan(Tile tile, T x) { return inclusive_scan(tile, x, plus<T>()); }
template <class Tile, class T> T exclusive_scan(Tile tile, T x) { return exclusive_scan(tile, x, plus<T>()); }
}

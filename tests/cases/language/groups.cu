// launch: record<<<2, 32>>>(out = zeros(WORDS))
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include "record.h"
namespace cg = cooperative_groups;

__device__ int passed[64];
__device__ int counter;

__global__ void record(unsigned* out) {
    Recorder r(out);
    cg::grid_group grid = cg::this_grid();
    cg::thread_block block = cg::this_thread_block();
    int rank = grid.thread_rank();
    int value = scrambled(blockIdx.x) % 100;
    for (int round = 0; round < 3; round++) {
        passed[rank] = value;
        grid.sync();
        value += passed[grid.size() - 1 - rank] % 7;
        grid.sync();
    }
    r.put(value);

    auto tile = cg::tiled_partition<8>(block);
    r.put(cg::reduce(tile, value, cg::plus<int>())); r.put(cg::reduce(tile, value, cg::greater<int>()));
    r.put(cg::exclusive_scan(tile, value)); r.put(tile.ballot(value & 1)); r.put(tile.meta_group_rank());

    auto warp = cg::tiled_partition<32>(block);
    cg::coalesced_group same = cg::labeled_partition(warp, value % 3);
    r.put(same.size()); r.put(same.thread_rank()); r.put(same.shfl(value, 1)); r.put(same.ballot(value & 4));
    r.put(cg::reduce(same, value, cg::plus<int>())); r.put(cg::inclusive_scan(same, value));
    r.put(cg::binary_partition(warp, value > 50).thread_rank());
    int among = -1;
    if (value % 4 == 0) among = cg::coalesced_threads().thread_rank();
    r.put(among);

    cuda::atomic_ref<int, cuda::thread_scope_device> total(counter);
    total.fetch_add(value, cuda::memory_order_relaxed);
    passed[rank] = value;
    grid.sync();
    r.put(total.load());

    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int staged[32];
    if (block.thread_rank() == 0) init(&barrier, block.size());
    block.sync();
    cuda::memcpy_async(block, staged, passed, sizeof(staged), barrier);
    barrier.arrive_and_wait();
    r.put(staged[31 - threadIdx.x]);
    barrier.wait(barrier.arrive());
    cg::memcpy_async(block, staged, passed + 32, sizeof(staged));
    cg::wait(block);
    r.put(staged[31 - threadIdx.x]);
    r.put(cuda::std::numeric_limits<short>::max() + cuda::std::is_same_v<long, long long> + 2 * cuda::std::is_signed<char>::value);
}

int main() {
    unsigned* out = results();
    void* arguments[] = {&out};
    cudaLaunchCooperativeKernel((void*)record, 2, 32, arguments);
    return print(out, 64);
}

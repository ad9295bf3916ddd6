// The warp operations on NVIDIA, whose OpenCL has no sub-groups but takes inline PTX.

uint ws_thread(void) { return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)); }
uint ws_threads(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

uint ws_get_sub_group_local_id(void) { uint lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); return lane; }
uint ws_get_sub_group_id(void) { return ws_thread() / 32; }
uint ws_get_max_sub_group_size(void) { return 32; }
uint ws_get_sub_group_size(void) { return min(32u, ws_threads() - ws_thread() / 32 * 32); }
uint ws_get_num_sub_groups(void) { return (ws_threads() + 31) / 32; }

ulong ws_active(void) { uint lanes; asm volatile("activemask.b32 %0;" : "=r"(lanes)); return lanes; }
void ws_sync(ulong lanes) { asm volatile("bar.warp.sync %0;" : : "r"((uint)lanes) : "memory"); }
void ws_sync_whole(void) { ws_sync(0xffffffffu >> (32 - ws_get_sub_group_size())); }
void ws_fence(void) { asm volatile("membar.gl;" : : : "memory"); }

ulong ws_ballot(ulong lanes, int vote) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(votes) : "r"(vote), "r"((uint)lanes));
    return votes;
}

uint ws_shuffle_word(ulong lanes, uint word, uint lane) {
    uint got;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(got) : "r"(word), "r"(lane), "r"((uint)lanes));
    return got;
}

uint ws_clock(void) { uint now; asm volatile("mov.u32 %0, %%clock;" : "=r"(now) : : "memory"); return now; }
uint ws_smid(void) { uint id; asm volatile("mov.u32 %0, %%smid;" : "=r"(id)); return id; }
void ws_bar_sync(uint id, uint threads) { asm volatile("bar.sync %0, %1;" : : "r"(id), "r"(threads) : "memory"); }
void ws_bar_arrive(uint id, uint threads) { asm volatile("bar.arrive %0, %1;" : : "r"(id), "r"(threads) : "memory"); }

// For probes: the hardware's own number for this warp, and its clock.
uint ws_warp_slot(void) { uint slot; asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot)); return slot; }
uint ws_stamp(volatile global uint* tickets) { uint now; asm volatile("mov.u32 %0, %%clock;" : "=r"(now)); return now; }

#define WS_HAS_CLOCK
ulong ws_nanoseconds(void) { ulong now; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); return now; }
uint ws_multiprocessor(void) { uint id; asm volatile("mov.u32 %0, %%smid;" : "=r"(id)); return id; }

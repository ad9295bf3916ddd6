// The warp operations on a device with sub-groups and a working ballot. Its lanes move in lockstep.

#define ws_get_sub_group_local_id get_sub_group_local_id
#define ws_get_sub_group_id get_sub_group_id
#define ws_get_max_sub_group_size get_max_sub_group_size
#define ws_get_sub_group_size get_sub_group_size
#define ws_get_num_sub_groups get_num_sub_groups

ulong ws_ballot(ulong lanes, int vote) { return as_ulong(sub_group_ballot(vote).xy) & lanes; }
ulong ws_active(void) { return ws_ballot(~0UL >> (64 - get_sub_group_size()), 1); }
void ws_fence(void) { mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
// `sub_group_barrier` needs every lane, and lanes in lockstep have nothing to wait for.
void ws_sync(ulong lanes) { ws_fence(); }
void ws_sync_whole(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
uint ws_shuffle_word(ulong lanes, uint word, uint lane) { return sub_group_shuffle(word, lane % get_max_sub_group_size()); }

uint ws_warp_slot(void) { return get_sub_group_id(); }
// The clock differs from lane to lane, so the order comes from a counter.
uint ws_stamp(volatile global uint* tickets) { return atomic_inc(tickets); }

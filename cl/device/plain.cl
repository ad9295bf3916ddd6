// What is left of the warp operations on a device that gives no masks. Warps are cut from the block as on a GPU.

uint ws_thread(void) { return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)); }
uint ws_threads(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

uint ws_get_sub_group_local_id(void) { return ws_thread() % WS_WARP_SIZE; }
uint ws_get_sub_group_id(void) { return ws_thread() / WS_WARP_SIZE; }
uint ws_get_max_sub_group_size(void) { return WS_WARP_SIZE; }
uint ws_get_sub_group_size(void) { return min((uint)WS_WARP_SIZE, ws_threads() - ws_get_sub_group_id() * WS_WARP_SIZE); }
uint ws_get_num_sub_groups(void) { return (ws_threads() + WS_WARP_SIZE - 1) / WS_WARP_SIZE; }

ulong ws_active(void) { return 0; }
void ws_fence(void) { mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

uint ws_warp_slot(void) { return ws_get_sub_group_id(); }
uint ws_stamp(volatile global uint* tickets) { return atomic_inc(tickets); }

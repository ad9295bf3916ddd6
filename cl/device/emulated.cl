// The warp operations through local memory, for a device that lacks them. Every thread of the block must make each
// call together, which warpscope proves first. `scratch` has a word for each thread.
uint ws_shuffle_word(ulong lanes, uint word, uint lane, local uint* scratch) {
    scratch[ws_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint got = scratch[min(ws_get_sub_group_id() * WS_WARP_SIZE + lane % WS_WARP_SIZE, ws_threads() - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    return got;
}

ulong ws_ballot(ulong lanes, int vote, local uint* scratch) {
    scratch[ws_thread()] = vote != 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong votes = 0;
    for (uint lane = 0; lane < ws_get_sub_group_size(); lane++) {
        votes |= (ulong)scratch[ws_get_sub_group_id() * WS_WARP_SIZE + lane] << lane;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return votes & lanes;
}

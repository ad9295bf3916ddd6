// Each thread keeps its own log. The first entry is (entries wanted, warp, lane), and each after it is
// (site, stamp, mask). Past its room a log overwrites one spare entry, so that a probe never branches.

typedef struct {
    global uint4* entries;
    volatile global uint* tickets;
    global ulong* stay;
    uint count, room;
} ws_log;

// `blocks` lists the recorded blocks. The others write to the two entries before the first log.
// After that list come the multiprocessor, start and latest time of the first 4096 blocks, and one spare set.
ws_log ws_open_log(global uint4* logs, global ulong* blocks, uint block_count, uint room) {
    ulong block = get_group_id(0) + get_num_groups(0) * (get_group_id(1) + (ulong)get_num_groups(1) * get_group_id(2));
    uint thread = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    uint threads = get_local_size(0) * get_local_size(1) * get_local_size(2);
    ws_log log = {logs + 1, (volatile global uint*)logs, blocks + block_count + 3 * min(block, 4096UL), 0, 0};
#ifdef WS_HAS_CLOCK
    if (thread == 0) {
        log.stay[0] = ws_multiprocessor();
        log.stay[1] = ws_nanoseconds();
    }
#endif
    for (uint i = 0; i < block_count; i++) {
        if (blocks[i] == block) {
            log.entries = logs + 3 + ((ulong)i * threads + thread) * (room + 2);
            log.room = room;
        }
    }
    log.entries[0] = (uint4)(0, ws_warp_slot(), ws_get_sub_group_local_id(), 0);
    return log;
}

void ws_probe(ws_log* log, uint site) {
    ulong lanes = ws_active();
    uint stamp = ws_stamp(log->tickets);
    log->entries[min(log->count, log->room) + 1] = (uint4)(site, stamp, (uint)lanes, (uint)(lanes >> 32));
    log->count += 1;
    *(global uint*)log->entries = log->count;
#ifdef WS_HAS_CLOCK
    log->stay[2] = ws_nanoseconds();
#endif
}

//! Asks whether the system has memory for a buffer, since an allocation that fails would end the process.

use memmap2::MmapMut;

/// A smaller buffer comes from memory that the process has already.
const SMALL_BYTES: u64 = 1 << 16;

/// Whether the system will give this process that many bytes more, and what the checks need beside them.
pub fn has_room_for(bytes: u64) -> bool {
    let with_checks = bytes + bytes / 4;
    // The allocator itself is not asked: once it has had a large block back, it clears later ones page by page.
    bytes < SMALL_BYTES || MmapMut::map_anon(with_checks as usize).is_ok()
}

//! Asks whether the system has memory for a buffer, since an allocation that fails would end the process.

/// Whether the system will give this process that many bytes more, and what the checks need beside them.
pub fn has_room_for(bytes: u64) -> bool {
    let with_checks = bytes + bytes / 4;
    let mut trial = Vec::<u8>::new();
    let has_room = trial.try_reserve_exact(with_checks as usize).is_ok();
    // The optimiser may take an allocation that nothing uses to succeed.
    std::hint::black_box(&trial);
    has_room
}

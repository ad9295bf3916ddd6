//! Shares work on a large buffer among cores. Most of its cost is the first touch of each page.

use std::sync::{Mutex, PoisonError};

/// `wanted`, or if that is 0 all that there are.
pub fn cores(wanted: usize) -> usize {
    if wanted > 0 {
        wanted
    } else {
        std::thread::available_parallelism().map_or(1, usize::from)
    }
}

/// Cuts `bytes` at multiples of `unit`, and gives `work` each stretch with its offset.
pub fn in_stretches(
    bytes: &mut [u8],
    unit: usize,
    cores: usize,
    work: impl Fn(usize, &mut [u8]) + Sync,
) {
    let length = bytes.len().div_ceil(cores).next_multiple_of(unit).max(unit);
    let stretches = Mutex::new(bytes.chunks_mut(length).enumerate());
    let next = || {
        stretches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()
    };
    let drain =
        || std::iter::from_fn(next).for_each(|(index, stretch)| work(index * length, stretch));
    std::thread::scope(|scope| {
        // A thread that cannot start only leaves more for the others.
        (1..cores).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, drain)));
        drain();
    });
}

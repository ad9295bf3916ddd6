//! Chooses vector instructions at run time, so that one binary starts on every processor and is fast on most.
//!
//! Code gets the wider instructions only if it is inlined into one of the functions here that enable them. That is why
//! all of the hot path, closures included, is marked `#[inline(always)]`.
#![allow(unsafe_code)]

use crate::sim::state::registers::{ChunkMask, RegisterChunk};

/// One instruction's work on the active lanes of a chunk.
pub type Routine = Box<dyn Fn(&mut RegisterChunk, ChunkMask) + Send + Sync>;

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

/// Makes a routine that does `work`, which must be `#[inline(always)]`, with the widest instructions there are.
pub fn vector_routine(
    work: impl Fn(&mut RegisterChunk, ChunkMask) + Send + Sync + 'static,
) -> Routine {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,popcnt,bmi1,bmi2")]
        fn with_avx2(
            work: impl Fn(&mut RegisterChunk, ChunkMask) + Send + Sync + 'static,
        ) -> Routine {
            #[allow(
                clippy::redundant_closure,
                reason = "only a closure written here has the features"
            )]
            Box::new(move |chunk, mask| work(chunk, mask))
        }
        // SAFETY: the processor has these features. They make arithmetic on a warp several times faster.
        return unsafe { with_avx2(work) };
    }
    Box::new(work)
}

/// Runs `work`, which must be `#[inline(always)]`, with the widest instructions there are.
#[inline(always)]
pub fn with_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,popcnt,bmi1,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has these features.
        return unsafe { with_avx2(work) };
    }
    work()
}

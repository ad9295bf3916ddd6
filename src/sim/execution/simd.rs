//! Chooses vector instructions at run time, so that one binary starts on every processor and is fast on most.
#![allow(unsafe_code)]

use crate::sim::state::registers::Bank;

/// One instruction's work on the active lanes of a bank.
pub type Routine = Box<dyn Fn(&mut Bank, u32) + Send + Sync>;

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

/// `work` must be `#[inline(always)]`, so that it is compiled again for the wider instructions.
pub fn routine(work: impl Fn(&mut Bank, u32) + Send + Sync + 'static) -> Routine {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,popcnt,bmi1,bmi2")]
        fn widened(work: impl Fn(&mut Bank, u32) + Send + Sync + 'static) -> Routine {
            #[allow(
                clippy::redundant_closure,
                reason = "only a closure written here has the features"
            )]
            Box::new(move |bank, mask| work(bank, mask))
        }
        // SAFETY: the processor has these features. They make arithmetic on a warp several times faster.
        return unsafe { widened(work) };
    }
    Box::new(work)
}

/// Runs `work`, which must be `#[inline(always)]`, with the widest instructions there are.
#[inline(always)]
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,popcnt,bmi1,bmi2")]
        fn widened<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: as above.
        return unsafe { widened(work) };
    }
    work()
}

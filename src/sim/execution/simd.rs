//! Chooses vector instructions at run time, so that one binary starts on every processor and is fast on most.
//!
//! Code gets the wider instructions only if it is inlined into one of the functions here that enable them. That is why
//! all of the hot path, closures included, is marked `#[inline(always)]`.
#![allow(unsafe_code)]

/// One instruction's work on some registers, for their active lanes.
pub type Routine<Registers, Active> = Box<dyn Fn(&mut Registers, &Active) + Send + Sync>;

#[cfg(target_arch = "x86_64")]
#[inline]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

/// Makes a routine that does `work`, which must be `#[inline(always)]`, with the widest instructions there are.
pub fn vector_routine<Registers, Active>(
    work: impl Fn(&mut Registers, &Active) + Send + Sync + 'static,
) -> Routine<Registers, Active> {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma,popcnt,bmi1,bmi2")]
        fn with_avx2<Registers, Active>(
            work: impl Fn(&mut Registers, &Active) + Send + Sync + 'static,
        ) -> Routine<Registers, Active> {
            #[allow(
                clippy::redundant_closure,
                reason = "only a closure written here has the features"
            )]
            Box::new(move |registers, active| work(registers, active))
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
        #[target_feature(enable = "avx2,fma,popcnt,bmi1,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has these features.
        return unsafe { with_avx2(work) };
    }
    work()
}

//! Asks the system for huge pages. On a buffer of homework's size, the faults of small ones take as long as a kernel.
#![allow(unsafe_code)]

/// Says that nearly all of `bytes` is about to be written. It changes no byte, and only Linux takes the hint.
pub fn expect_dense_writes(bytes: &mut [u8]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;

    let start = bytes.as_ptr().align_offset(HUGE_PAGE_BYTES);
    let aligned = bytes.get_mut(start..).unwrap_or_default();
    let (pages, _) = aligned.as_chunks_mut::<HUGE_PAGE_BYTES>();
    if !pages.is_empty() {
        advise(pages.as_flattened_mut());
    }
}

#[cfg(target_os = "linux")]
fn advise(pages: &mut [u8]) {
    use nix::sys::mman::{MmapAdvise, madvise};

    let length = pages.len();
    let start = std::ptr::NonNull::from(pages).cast();
    // SAFETY: these are whole pages that we borrow, and this advice keeps their contents. A refusal does no harm.
    let _ = unsafe { madvise(start, length, MmapAdvise::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: &mut [u8]) {}

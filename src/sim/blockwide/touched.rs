//! What some blocks have read and written, so that the blocks after them can be checked without them.

use rustc_hash::FxHashMap;

use super::memory::pages::PagedBuffer;
use crate::gpu::{BufferId, ByteSet};
use crate::ir::Op;
use crate::sim::execution::observer::WarpEvent;
use crate::sim::memory::pointer::Pointer;
use crate::trace::lanes;

/// It leaves out the buffers that the launch only reads.
#[derive(Default)]
pub struct TouchedBytes(FxHashMap<BufferId, TouchedBuffer>);

struct TouchedBuffer {
    read: ByteSet,
    written: ByteSet,
    /// All that was written was written by atomics, which do not race with the kernel's others.
    is_reduced: bool,
}

impl TouchedBytes {
    pub(super) fn add(&mut self, buffer: BufferId, pages: &PagedBuffer) {
        let mut touched = TouchedBuffer {
            read: ByteSet::new(pages.length as u64),
            written: ByteSet::new(pages.length as u64),
            is_reduced: pages.reduction.is_some(),
        };
        for run in pages.read_runs() {
            touched.read.insert(run);
        }
        for run in pages.written_runs() {
            touched.written.insert(run);
        }
        self.0.insert(buffer, touched);
    }

    /// Whether an access by another block races with one of those that have been made.
    pub fn races_with(&self, at: &WarpEvent, pointers: &[u64]) -> bool {
        let Some((_, length)) = at.op.access() else {
            return false;
        };
        lanes(at.mask).any(|lane| {
            let pointer = Pointer(pointers[lane]);
            let Some(touched) = self.0.get(&pointer.allocation()) else {
                return false;
            };
            let start = pointer.offset() as u64;
            let meets =
                |bytes: &ByteSet| bytes.first_in(start..start + u64::from(length)).is_some();
            match at.op {
                Op::Load(_) => meets(&touched.written),
                Op::Atomic(_) if touched.is_reduced => false,
                _ => meets(&touched.written) || meets(&touched.read),
            }
        })
    }
}

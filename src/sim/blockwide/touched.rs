//! What some blocks have read and written. The blocks after them can then be checked without them, and a whole
//! launch's outputs for cells that it left out.

use rustc_hash::FxHashMap;

use super::memory::pages::PagedBuffer;
use crate::gpu::{BufferId, ByteSet};
use crate::ir::Op;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::WarpEvent;
use crate::sim::memory::pointer::Pointer;
use crate::sim::observers::footprint::BufferFootprint;
use crate::trace::{AccessKind, lanes};

/// It leaves out the buffers that the launch only reads.
#[derive(Clone, Default)]
pub struct TouchedBytes(FxHashMap<BufferId, TouchedBuffer>);

#[derive(Clone)]
pub struct TouchedBuffer {
    pub read: ByteSet,
    pub written: ByteSet,
    /// All that was written was written by atomics, which do not race with the kernel's others.
    is_reduced: bool,
}

impl TouchedBuffer {
    fn new(length: u64) -> TouchedBuffer {
        TouchedBuffer {
            read: ByteSet::new(length),
            written: ByteSet::new(length),
            is_reduced: false,
        }
    }
}

impl TouchedBytes {
    pub fn of_buffer(&self, buffer: BufferId) -> Option<&TouchedBuffer> {
        self.0.get(&buffer)
    }

    pub(super) fn add(&mut self, buffer: BufferId, pages: &PagedBuffer) {
        let mut touched = TouchedBuffer::new(pages.length as u64);
        touched.is_reduced = pages.reduction.is_some();
        for run in pages.read_runs() {
            touched.read.insert(run);
        }
        for run in pages.written_runs() {
            touched.written.insert(run);
        }
        self.0.insert(buffer, touched);
    }

    /// Adds what the interpreter's blocks have touched.
    pub fn add_footprint(&mut self, context: &LaunchContext, footprint: &BufferFootprint) {
        let length = context.layout.allocations[footprint.buffer].bytes;
        let entry = self.0.entry(footprint.buffer);
        let touched = entry.or_insert_with(|| TouchedBuffer::new(length));
        match footprint.kind {
            AccessKind::Load => touched.read.insert_all(&footprint.bytes),
            AccessKind::Store | AccessKind::Atomic => touched.written.insert_all(&footprint.bytes),
        }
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

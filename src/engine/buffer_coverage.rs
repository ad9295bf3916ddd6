//! The elements of one buffer that a plan's launches touch.

use std::ops::Range;

use super::simulator::LaunchReport;
use crate::gpu::{BufferId, ByteSet};
use crate::ir::Pc;
use crate::launch::Buffer;
use crate::sim::LaunchContext;
use crate::source::Span;

pub struct BufferCoverage {
    element_bytes: u64,
    written: ByteSet,
    /// Read or written.
    touched: ByteSet,
    pub is_read: bool,
    /// The launch and the place of the first write.
    pub first_write: Option<(usize, Span)>,
}

impl BufferCoverage {
    pub fn new(buffer: &Buffer) -> BufferCoverage {
        let bytes = buffer.shape.count() * buffer.element_bytes;
        let empty = || ByteSet::new(bytes.max(buffer.bytes.len() as u64));
        BufferCoverage {
            element_bytes: buffer.element_bytes,
            written: empty(),
            touched: empty(),
            is_read: false,
            first_write: None,
        }
    }

    pub fn add_read(&mut self, bytes: Range<u64>) {
        self.touched.insert(bytes);
        self.is_read = true;
    }

    pub fn add_write(&mut self, bytes: Range<u64>, context: &LaunchContext, pc: Pc) {
        self.touched.insert(bytes.clone());
        self.written.insert(bytes);
        self.note_writer(context, pc);
    }

    /// Adds what a launch did to the buffer, unless it can only read it. A report does not say which write came
    /// first, so the first in the kernel's code stands for that.
    pub fn add_launch(&mut self, report: &LaunchReport, buffer: BufferId) {
        let Some(touched) = report.touched.of_buffer(buffer) else {
            return;
        };
        self.touched.insert_all(&touched.read);
        self.touched.insert_all(&touched.written);
        self.written.insert_all(&touched.written);
        self.is_read |= touched.read.count() > 0;
        let context = &report.context;
        if touched.written.count() > 0
            && let Some(pc) = context.layout.first_write_to(&context.kernel, buffer)
        {
            self.note_writer(context, pc);
        }
    }

    fn note_writer(&mut self, context: &LaunchContext, pc: Pc) {
        let writer = || (context.index, context.kernel.span(pc));
        self.first_write.get_or_insert_with(writer);
    }

    /// The offset at which the last touched element ends.
    pub fn end(&self) -> u64 {
        self.touched.hull().end.next_multiple_of(self.element_bytes)
    }

    pub fn written_elements(&self) -> u64 {
        let length = self.end() / self.element_bytes;
        length - self.elements_outside(&self.written, length).count() as u64
    }

    /// Those of the first `length` that are neither read nor written, in order.
    pub fn untouched_elements(&self, length: u64) -> impl Iterator<Item = u64> {
        self.elements_outside(&self.touched, length)
    }

    fn elements_outside(&self, set: &ByteSet, length: u64) -> impl Iterator<Item = u64> {
        let size = self.element_bytes;
        let end = length * size;
        let mut gap_start = 0;
        // An empty run at the end closes the last gap.
        let runs = set.runs_in(0..end).chain(std::iter::once(end..end));
        runs.flat_map(move |run| {
            let gap = gap_start..run.start / size;
            gap_start = run.end.div_ceil(size);
            gap
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::plan;

    #[test]
    fn an_element_is_touched_if_any_of_its_bytes_is() {
        let plan = plan("// launch: k<<<1, 1>>>(x = zeros(8))\n__global__ void k(int* x) {}");
        let mut coverage = BufferCoverage::new(&plan.buffers[0]);
        for bytes in [5..6, 7..9, 20..24] {
            coverage.add_read(bytes);
        }
        let untouched = Vec::from_iter(coverage.untouched_elements(8));
        assert_eq!(untouched, [0, 3, 4, 6, 7]);
        assert_eq!(coverage.end(), 24);
        assert_eq!(coverage.written_elements(), 0);
    }
}

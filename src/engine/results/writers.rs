//! Finds the threads that wrote a buffer's wrong elements.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::engine::replay::{PlanObserver, Shortcut};
use crate::gpu::{BufferId, ByteSet};
use crate::ir::Op;
use crate::launch::Buffer;
use crate::sim::{
    self, BlockwideEngine, LaunchContext, Marks, MemoryView, Observer, Pointer, ThreadPosition,
    Wanted, Warp, WarpEvent,
};
use crate::trace::lanes;

pub struct Writers {
    buffer: BufferId,
    /// The bytes of the wrong elements.
    wrong: ByteSet,
    /// Those of the first of them.
    first: Range<u64>,
    element_bytes: u64,
    /// Of the wrong elements' bytes, at least those that were written.
    written: ByteSet,
    /// The launch and the thread that last wrote the first wrong element.
    first_writer: Option<(usize, ThreadPosition)>,
    launches: Vec<LaunchWriters>,
}

struct LaunchWriters {
    context: Arc<LaunchContext>,
    /// Those that wrote wrong elements.
    blocks: BTreeSet<u64>,
}

impl Writers {
    /// `wrong` is in order, and not empty.
    pub fn new(id: BufferId, buffer: &Buffer, wrong: &[u64]) -> Writers {
        let element_bytes = buffer.element_bytes;
        let bytes_of = |element: u64| element * element_bytes..(element + 1) * element_bytes;
        let length = (buffer.bytes.len() as u64).next_multiple_of(element_bytes);
        let mut wrong_bytes = ByteSet::new(length);
        for &element in wrong {
            wrong_bytes.insert(bytes_of(element));
        }
        Writers {
            buffer: id,
            wrong: wrong_bytes,
            first: bytes_of(wrong[0]),
            element_bytes,
            written: ByteSet::new(length),
            first_writer: None,
            launches: Vec::new(),
        }
    }

    /// The thread whose write the first wrong element still holds, and its launch.
    pub fn of_first(&self) -> Option<(&LaunchContext, ThreadPosition)> {
        let (launch, thread) = self.first_writer?;
        Some((&self.launches[launch].context, thread))
    }

    /// The number of wrong elements that nothing wrote.
    pub fn unwritten(&self) -> u64 {
        let size = self.element_bytes;
        let runs = self.wrong.runs_in(self.wrong.hull());
        let starts = runs.flat_map(|run| run.step_by(size as usize));
        let is_unwritten = |&start: &u64| self.written.first_in(start..start + size).is_none();
        starts.filter(is_unwritten).count() as u64
    }

    /// The blocks that wrote wrong elements, in the launch that last wrote the first.
    pub fn blocks(&self) -> Option<&BTreeSet<u64>> {
        let (launch, _) = self.first_writer?;
        Some(&self.launches[launch].blocks)
    }

    fn note_block(&mut self, block: u64) {
        if let Some(launch) = self.launches.last_mut() {
            launch.blocks.insert(block);
        }
    }
}

impl PlanObserver for Writers {
    fn launch_started(&mut self, context: &Arc<LaunchContext>) {
        self.launches.push(LaunchWriters {
            context: context.clone(),
            blocks: BTreeSet::new(),
        });
    }

    /// The block-wide engine tells which blocks write, so only the one that writes the first element is listened to.
    fn take_shortcut(&mut self, shortcut: Shortcut) -> bool {
        let Shortcut {
            context,
            memory,
            limits,
            needs_results,
        } = shortcut;
        let wanted = Wanted {
            touched: true,
            withheld_results: true,
            marks: Some(Marks {
                buffer: self.buffer,
                bytes: &self.wrong,
            }),
            ..Wanted::default()
        };
        let blocks = 0..context.shape().grid.count();
        let outcome = BlockwideEngine::default().run(context, blocks, memory, limits, &wanted);
        let Some(mut run) = outcome
            .ok()
            .filter(|run| run.withholds_results() || !needs_results)
        else {
            return false;
        };
        if let Some(touched) = run.touched.of_buffer(self.buffer) {
            self.written.insert_all(&touched.written);
        }
        for write in &run.marked_writes {
            self.note_block(write.block);
        }
        let writes = run.marked_writes.iter();
        let of_first = writes.filter(|write| write.offset < self.first.end);
        if let Some(block) = of_first.map(|write| write.block).max() {
            sim::run_block(context, block, memory, limits.clone(), self);
        }
        run.release_results(memory);
        true
    }
}

impl Observer for Writers {
    fn block_started(&mut self, _: u64, _: usize, _: &[Warp]) -> bool {
        true
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let Some((_, length)) = at.op.access() else {
            return;
        };
        if matches!(at.op, Op::Load(_)) {
            return;
        }
        for lane in lanes(at.mask) {
            let pointer = Pointer(pointers[lane]);
            if pointer.allocation() != self.buffer {
                continue;
            }
            let start = pointer.offset() as u64;
            let bytes = start..start + u64::from(length);
            let Some(first_wrong) = self.wrong.first_in(bytes.clone()) else {
                continue;
            };
            self.written.insert(bytes);
            self.note_block(at.block);
            if self.first.contains(&first_wrong) {
                self.first_writer = Some((self.launches.len() - 1, at.place(lane)));
            }
        }
    }
}

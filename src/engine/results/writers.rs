//! Finds the threads that wrote a buffer's wrong elements.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::engine::replay::PlanObserver;
use crate::gpu::BufferId;
use crate::ir::Op;
use crate::sim::{LaunchContext, MemoryView, Observer, Pointer, ThreadPosition, Warp, WarpEvent};
use crate::trace::lanes;

pub struct Writers {
    buffer: BufferId,
    element_bytes: u64,
    /// For each wrong element, the launch and the thread that last wrote it.
    last: HashMap<u64, Option<(usize, ThreadPosition)>>,
    contexts: Vec<Arc<LaunchContext>>,
}

impl Writers {
    pub fn new(buffer: BufferId, element_bytes: u64, wrong: &[u64]) -> Writers {
        Writers {
            buffer,
            element_bytes,
            last: wrong.iter().map(|&element| (element, None)).collect(),
            contexts: Vec::new(),
        }
    }

    /// The thread whose write a wrong element still holds, and its launch.
    pub fn of(&self, element: u64) -> Option<(Arc<LaunchContext>, ThreadPosition)> {
        let (launch, thread) = (*self.last.get(&element)?)?;
        Some((self.contexts[launch].clone(), thread))
    }

    /// The number of wrong elements that nothing wrote.
    pub fn unwritten(&self) -> u64 {
        self.last.values().filter(|last| last.is_none()).count() as u64
    }

    /// The blocks that wrote wrong elements.
    pub fn blocks(&self) -> BTreeSet<u64> {
        let writers = self.last.values().flatten();
        writers.map(|(_, thread)| thread.block).collect()
    }
}

impl PlanObserver for Writers {
    fn launch_started(&mut self, context: &Arc<LaunchContext>) {
        self.contexts.push(context.clone());
    }
}

impl Observer for Writers {
    fn block_started(&mut self, _: u64, _: usize, _: &[Warp]) -> bool {
        true
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let Some((_, bytes)) = at.op.access() else {
            return;
        };
        if matches!(at.op, Op::Load(_)) {
            return;
        }
        let launch = self.contexts.len() - 1;
        for lane in lanes(at.mask) {
            let pointer = Pointer(pointers[lane]);
            if pointer.allocation() != self.buffer {
                continue;
            }
            let start = pointer.offset() as u64;
            let end = start + u64::from(bytes);
            for element in start / self.element_bytes..end.div_ceil(self.element_bytes) {
                if let Some(last) = self.last.get_mut(&element) {
                    *last = Some((launch, at.place(lane)));
                }
            }
        }
    }
}

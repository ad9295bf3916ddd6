//! Records what a plan's launches touch: the elements of each buffer, and the statements of the kernels.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::job::Job;
use super::replay::{PlanObserver, replay};
use crate::ir::Op;
use crate::launch::Plan;
use crate::sim::{LaunchContext, MemoryView, Observer, Pointer, Warp, WarpEvent};
use crate::source::{Result, Span};
use crate::trace::lanes;

pub struct Coverage {
    pub buffers: Vec<BufferCoverage>,
    /// For each of the program's sites, whether a thread came to it.
    pub reached: Vec<bool>,
    /// For each launch that started, the blocks that wrote to a buffer.
    pub writing_blocks: Vec<BTreeSet<u64>>,
    context: Option<Arc<LaunchContext>>,
}

pub struct BufferCoverage {
    element_bytes: u64,
    /// By element.
    pub written: Vec<bool>,
    pub is_read: bool,
    /// One more than the last element that is read or written.
    pub end: u64,
    /// The launch and the place of the first write.
    pub first_write: Option<(usize, Span)>,
}

impl Coverage {
    /// `plan` must not have run yet.
    pub fn of(job: &Job, plan: Plan) -> Result<Coverage> {
        let buffers = plan.buffers.iter().map(|buffer| BufferCoverage {
            element_bytes: buffer.element_bytes,
            written: vec![false; buffer.bytes.len().div_ceil(buffer.element_bytes as usize)],
            is_read: false,
            end: 0,
            first_write: None,
        });
        let mut coverage = Coverage {
            buffers: buffers.collect(),
            reached: vec![false; plan.program.sites.len()],
            writing_blocks: Vec::new(),
            context: None,
        };
        replay(job, plan, &mut coverage)?;
        Ok(coverage)
    }
}

impl BufferCoverage {
    pub fn written_elements(&self) -> u64 {
        self.written.iter().filter(|&&written| written).count() as u64
    }
}

impl PlanObserver for Coverage {
    fn launch_started(&mut self, context: &Arc<LaunchContext>) {
        self.context = Some(context.clone());
        self.writing_blocks.push(BTreeSet::new());
    }
}

impl Observer for Coverage {
    fn block_started(&mut self, _: u64, _: usize, _: &[Warp]) -> bool {
        true
    }

    fn before(&mut self, at: WarpEvent) {
        if let Op::Statement(site) = *at.op {
            self.reached[site as usize] = true;
        }
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let (Some((_, bytes)), Some(context)) = (at.op.access(), &self.context) else {
            return;
        };
        let mut has_written = false;
        for lane in lanes(at.mask) {
            let pointer = Pointer(pointers[lane]);
            let Some(buffer) = self.buffers.get_mut(pointer.allocation()) else {
                continue;
            };
            let offset = pointer.offset() as u64;
            let end = (offset + u64::from(bytes)).div_ceil(buffer.element_bytes);
            buffer.end = buffer.end.max(end);
            buffer.is_read |= !matches!(at.op, Op::Store(_));
            if matches!(at.op, Op::Load(_)) {
                continue;
            }
            buffer.written[(offset / buffer.element_bytes) as usize..end as usize].fill(true);
            buffer
                .first_write
                .get_or_insert((context.index, context.kernel.span(at.pc)));
            has_written = true;
        }
        if has_written {
            self.writing_blocks[context.index].insert(at.block);
        }
    }
}

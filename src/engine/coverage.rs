//! Records what a plan's launches touch: the elements of each buffer, and the statements of the kernels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::buffer_coverage::BufferCoverage;
use super::job::Job;
use super::replay::{PlanObserver, replay};
use crate::ir::{Op, Pc};
use crate::launch::Plan;
use crate::sim::{LaunchContext, MemoryView, Observer, PathState, Pointer, Warp, WarpEvent};
use crate::source::{Result, Span};
use crate::trace::lanes;

pub struct Coverage {
    pub buffers: Vec<BufferCoverage>,
    /// For each of the program's sites, whether a thread came to it.
    pub reached: Vec<bool>,
    /// For each launch that started, the blocks that used a buffer or printed.
    pub working_blocks: Vec<BTreeSet<u64>>,
    /// The first time that a barrier opened without threads which had returned.
    pub early_return: Option<EarlyReturn>,
    /// By slot: where threads of the block have returned, and how many.
    returned: BTreeMap<usize, (Pc, u64)>,
    context: Option<Arc<LaunchContext>>,
}

#[derive(Clone, Copy)]
pub struct EarlyReturn {
    pub threads: u64,
    pub exit: Span,
    pub barrier: Span,
}

impl Coverage {
    /// `plan` must not have run yet.
    pub fn of(job: &Job, plan: Plan) -> Result<Coverage> {
        let mut coverage = Coverage {
            buffers: plan.buffers.iter().map(BufferCoverage::new).collect(),
            reached: vec![false; plan.program.sites.len()],
            working_blocks: Vec::new(),
            early_return: None,
            returned: BTreeMap::new(),
            context: None,
        };
        replay(job, plan, &mut coverage)?;
        Ok(coverage)
    }
}

impl PlanObserver for Coverage {
    fn launch_started(&mut self, context: &Arc<LaunchContext>) {
        self.context = Some(context.clone());
        self.working_blocks.push(BTreeSet::new());
    }
}

impl Coverage {
    fn note_work(&mut self, block: u64) {
        if let Some(blocks) = self.working_blocks.last_mut() {
            blocks.insert(block);
        }
    }
}

impl Observer for Coverage {
    fn block_started(&mut self, _: u64, slot: usize, _: &[Warp]) -> bool {
        self.returned.remove(&slot);
        true
    }

    fn before(&mut self, at: WarpEvent) {
        match *at.op {
            Op::Statement(site) => self.reached[site as usize] = true,
            Op::Print(_) => self.note_work(at.block),
            Op::Exit { early: true } => {
                let (_, threads) = self.returned.entry(at.slot).or_insert((at.pc, 0));
                *threads += u64::from(at.mask.count_ones());
            }
            _ => {}
        }
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        let mut paths = warps.iter().flat_map(|warp| &warp.paths);
        if let Some(&(exit, threads)) = self.returned.get(&slot)
            && let Some(waiting) = paths.find(|path| path.state == PathState::AtBarrier)
            && let Some(context) = &self.context
        {
            self.early_return.get_or_insert(EarlyReturn {
                threads,
                exit: context.kernel.span(exit),
                barrier: context.kernel.span(waiting.pc),
            });
        }
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let (Some((_, bytes)), Some(context)) = (at.op.access(), &self.context) else {
            return;
        };
        let mut uses_buffer = false;
        let mut pointers = lanes(at.mask).map(|lane| pointers[lane]).peekable();
        while let Some(first) = pointers.next() {
            // Neighbouring lanes mostly touch one run of bytes.
            let mut length = u64::from(bytes);
            while pointers.next_if_eq(&(first + length)).is_some() {
                length += u64::from(bytes);
            }
            let pointer = Pointer(first);
            let Some(buffer) = self.buffers.get_mut(pointer.allocation()) else {
                continue;
            };
            uses_buffer = true;
            let offset = pointer.offset() as u64;
            let run = offset..offset + length;
            if !matches!(at.op, Op::Store(_)) {
                buffer.add_read(run.clone());
            }
            if !matches!(at.op, Op::Load(_)) {
                buffer.add_write(run, context, at.pc);
            }
        }
        if uses_buffer {
            self.note_work(at.block);
        }
    }
}

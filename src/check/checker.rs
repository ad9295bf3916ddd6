//! The observer that hands the simulator's events to the detectors, and gathers a launch's faults at its end.

use std::time::Instant;

use super::fault::{Detectors, Fault};
use super::taint::{Taint, UndefinedBytes};
use super::triage::{self, Triaged};
use crate::ir::{Op, Pc};
use crate::sim::{
    FootprintRecorder, LaunchContext, Limits, MemoryView, Observer, Stop, TouchedBytes, TurnEvent,
    Warp, WarpEvent,
};

/// A checked step takes many times as long as an unchecked one. So the checks go on for only this many steps after
/// they have found an error, or in a block that is known to come to the step limit with none.
const PATIENCE: u64 = 2_000_000;

/// Why the checks did not see all of a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CutShort {
    Deadline,
    /// They went on for a while after an error.
    FoundError,
    EndlessLoop,
    OutOfMemory,
    /// An access races with one of [`Checker::earlier_blocks`], so those must be checked too.
    MetEarlierBlock,
}

pub struct Checker<'a> {
    /// Blocks that start later are not checked.
    deadline: Option<Instant>,
    /// Why it has stopped listening, or never listened, to some block.
    pub cut_short: Option<CutShort>,
    /// What the launch's first blocks did, if they ran without it.
    pub earlier_blocks: Option<TouchedBytes>,
    /// Notes what the checked blocks touch, for the check of cells that none wrote.
    pub outputs: Option<FootprintRecorder<'a>>,
    /// A run in another order found nothing wrong until a block came to the step limit.
    pub expects_step_limit: bool,
    steps_since_error: u64,
    detectors: Detectors<'a>,
    taint: Taint<'a>,
}

impl<'a> Checker<'a> {
    pub fn new(
        context: &'a LaunchContext,
        global: &'a mut UndefinedBytes,
        deadline: Option<Instant>,
    ) -> Self {
        Checker {
            deadline,
            cut_short: None,
            earlier_blocks: None,
            outputs: None,
            expects_step_limit: false,
            steps_since_error: 0,
            detectors: Detectors::new(context),
            taint: Taint::new(context, global),
        }
    }
}

/// The detectors hear of each event first, so that they see the taint as it was before the instruction.
impl Observer for Checker<'_> {
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool {
        if self.deadline.is_some_and(|end| Instant::now() > end) {
            self.cut_short.get_or_insert(CutShort::Deadline);
        }
        if self.cut_short.is_some() {
            return false;
        }
        self.detectors.block_started(block, slot, warps);
        self.taint.block_started(slot, warps);
        true
    }

    fn block_ended(&mut self, _: u64, slot: usize) {
        self.detectors.block_ended(slot);
    }

    fn has_finished(&self) -> bool {
        self.cut_short.is_some()
    }

    fn turn_ended(&mut self, turn: TurnEvent) -> bool {
        if self.steps_since_error > 0 || self.detectors.has_found_error() {
            self.steps_since_error += turn.steps;
        }
        let reason = if self.detectors.has_given_up() {
            CutShort::OutOfMemory
        } else if self.steps_since_error > PATIENCE {
            CutShort::FoundError
        } else if self.expects_step_limit && turn.block_steps > PATIENCE {
            CutShort::EndlessLoop
        } else {
            return self.cut_short != Some(CutShort::MetEarlierBlock);
        };
        self.cut_short.get_or_insert(reason);
        false
    }

    fn before(&mut self, at: WarpEvent) {
        if matches!(at.op, Op::Statement(_) | Op::Join { .. }) {
            return;
        }
        self.detectors.before(&at, &self.taint);
        self.taint.before(&at);
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        if let Some(earlier) = &self.earlier_blocks
            && earlier.races_with(&at, pointers)
        {
            self.cut_short = Some(CutShort::MetEarlierBlock);
        }
        if let Some(outputs) = &mut self.outputs {
            outputs.access(at, pointers, memory);
        }
        self.detectors.access(&at, pointers, memory, &self.taint);
        self.taint.access(&at, pointers);
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        self.detectors.barrier(slot, warps);
    }

    fn named_barrier(&mut self, slot: usize, warp: u32, id: usize, released: Option<&[u32]>) {
        self.detectors.named_barrier(slot, warp, id, released);
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; 64]) {
        self.detectors.collective(&at, pcs);
        self.taint.collective(&at, pcs);
    }
}

/// All the faults of a launch: those that the checker found, if one listened, and the one at which it stopped.
pub fn faults_of_launch(
    context: &LaunchContext,
    checker: Option<Checker>,
    stop: Option<&Stop>,
    limits: &Limits,
) -> Triaged {
    let stopped_at = stop.and_then(|stop| Fault::from_stop(stop, context, limits));
    let Some(checker) = checker else {
        return Triaged {
            reported: Vec::from_iter(stopped_at),
            folded: Vec::new(),
        };
    };
    triage::triage(context, checker.detectors.finish(), stopped_at)
}

//! The observer that hands the simulator's events to the detectors, and gathers a launch's faults at its end.

use std::time::Instant;

use super::fault::{Detectors, Fault};
use super::taint::{Taint, UndefinedBytes};
use super::triage::{self, Triaged};
use crate::ir::{Op, Pc};
use crate::sim::{LaunchContext, Limits, MemoryView, Observer, Stop, Warp, WarpEvent};

pub struct Checker<'a> {
    /// Blocks that start later are not checked.
    deadline: Option<Instant>,
    /// The deadline came before some block had started.
    pub is_partial: bool,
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
            is_partial: false,
            detectors: Detectors::new(context),
            taint: Taint::new(context, global),
        }
    }
}

/// The detectors hear of each event first, so that they see the taint as it was before the instruction.
impl Observer for Checker<'_> {
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool {
        if self.deadline.is_some_and(|end| Instant::now() > end) {
            self.is_partial = true;
        }
        if self.is_partial {
            return false;
        }
        self.detectors.block_started(block, slot, warps);
        self.taint.block_started(slot, warps);
        true
    }

    fn before(&mut self, at: WarpEvent) {
        if matches!(at.op, Op::Statement(_) | Op::Join { .. }) {
            return;
        }
        self.detectors.before(&at, &self.taint);
        self.taint.before(&at);
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        self.detectors.access(&at, pointers, memory, &self.taint);
        self.taint.access(&at, pointers);
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        self.detectors.barrier(slot, warps);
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

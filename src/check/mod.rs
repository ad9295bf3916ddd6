//! The checks. Each listens to the simulator's events, and gives one finding for each cause.

mod barrier;
mod defined;
mod division;
mod race;
mod stop;
mod undefined;
mod warp_call;

use std::time::Instant;

use crate::ir::{Op, Pc};
use crate::lang::Dialect;
use crate::sim::{LaunchContext, MemoryView, Observer, Stop, Warp, WarpEvent};
use crate::trace::{Finding, Kind};

pub use defined::UndefinedBytes;

/// All that was found in a launch: by the checks if they listened, and in why it stopped.
pub fn findings(
    context: &LaunchContext,
    checker: Option<Checker>,
    stop: Option<&Stop>,
    max_steps: u64,
) -> Vec<Finding> {
    let stopped = stop.and_then(|stop| Some((stop, context.explain(stop, max_steps)?)));
    match checker {
        Some(checker) => checker.finish(stopped),
        None => stopped.map(|(_, finding)| finding).into_iter().collect(),
    }
}

pub struct Checker<'a> {
    context: &'a LaunchContext,
    /// Blocks that start later are not checked.
    deadline: Option<Instant>,
    pub is_partial: bool,
    barriers: barrier::Barriers<'a>,
    warp_calls: warp_call::WarpCalls<'a>,
    divisions: division::Divisions<'a>,
    undefined: undefined::Undefined<'a>,
    races: race::Races<'a>,
}

impl<'a> Checker<'a> {
    pub fn new(
        context: &'a LaunchContext,
        global: &'a mut UndefinedBytes,
        deadline: Option<Instant>,
    ) -> Self {
        Checker {
            context,
            deadline,
            is_partial: false,
            barriers: barrier::Barriers::new(context),
            warp_calls: warp_call::WarpCalls::new(context),
            divisions: division::Divisions::new(context),
            undefined: undefined::Undefined::new(context, global),
            races: race::Races::new(context),
        }
    }

    /// Causes come before what may follow from them. `stopped` is why the launch did not end, and the words for it.
    fn finish(self, stopped: Option<(&Stop, Finding)>) -> Vec<Finding> {
        let mut findings = self.barriers.finish();
        findings.extend(self.warp_calls.findings);
        let racing = self.races.instructions();
        let (steers, has_diverged) = (
            self.races.steers(),
            findings
                .iter()
                .any(|finding| finding.kind == Kind::BarrierDivergence),
        );
        let place = if steers { 0 } else { findings.len() };
        findings.splice(place..place, self.races.finish(has_diverged && !steers));
        // A read that came before the write that it races with is that race, and no second fault.
        findings.extend(self.undefined.finish(|read| racing.contains(&read)));
        findings.extend(self.divisions.findings);
        if let Some((stop, finding)) = stopped {
            let finding = warp_call::blame_for_deadlock(self.context, stop, finding);
            findings
                .extend((!findings.iter().any(|told| told.is_like(&finding))).then_some(finding));
        }
        findings.sort_by_key(|finding| !finding.is_error());
        findings
    }
}

impl Observer for Checker<'_> {
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool {
        self.is_partial |= self
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline);
        if !self.is_partial {
            self.barriers.start(block, slot);
            self.undefined.start(slot, warps);
            self.races.start(block, slot, warps);
        }
        !self.is_partial
    }

    fn before(&mut self, at: WarpEvent) {
        match *at.op {
            Op::Statement(_) | Op::Join { .. } => return,
            Op::Barrier(_) | Op::Exit { .. } => self.barriers.arrive(&at),
            Op::Agree(arguments) => self.barriers.copy(&at, arguments),
            Op::Fence(scope, flags) => self.races.fence(&at, scope, flags),
            Op::Binary { op, scalar, b, .. } if op.divides() && !scalar.is_float() => self
                .divisions
                .check(&at, b, self.undefined.lanes_without_value(&at, b)),
            _ => {}
        }
        self.undefined.before(&at);
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        self.undefined.access(&at, pointers);
        self.races.access(&at, pointers, memory);
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        self.barriers.release(slot, warps);
        self.races.barrier(slot, warps);
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; 64]) {
        self.warp_calls.collective(&at, pcs);
        self.undefined.collective(&at, pcs);
        self.races.collective(&at);
    }
}

/// Whichever of two wordings suits the kernel's language.
fn in_dialect(context: &LaunchContext, opencl: &'static str, cuda: &'static str) -> &'static str {
    if context.program().dialect == Dialect::Cuda {
        cuda
    } else {
        opencl
    }
}

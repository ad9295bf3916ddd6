//! Remembers what each lane of a warp last did, so that a recording can say why the lane is idle.

use crate::ir::{BranchKind, JumpKind, Kernel, Op};
use crate::lang::tree::{SiteId, SiteKind};
use crate::sim::execution::observer::WarpEvent;
use crate::sim::state::path::PathState;
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::trace::{Idle, Mask, Reason, lanes};

/// Something that a lane did which could leave it idle.
#[derive(Clone, Copy)]
struct IdleCause {
    reason: Reason,
    site: SiteId,
}

/// The latest cause of each lane of a warp.
#[derive(Clone)]
pub struct IdleCauses([IdleCause; MAX_WARP_LANES]);

impl Default for IdleCauses {
    fn default() -> Self {
        let none_yet = IdleCause {
            reason: Reason::Ahead,
            site: 0,
        };
        IdleCauses([none_yet; MAX_WARP_LANES])
    }
}

impl IdleCauses {
    /// Notes an instruction of the statement `site` that the lanes of `at` are about to run.
    pub fn note(&mut self, at: &WarpEvent, site: SiteId, site_kind: SiteKind) {
        let reason = match *at.op {
            Op::Statement(_) => Reason::Ahead,
            Op::Branch { test, kind, .. } => {
                let staying = at.mask & at.warp.registers.truths(test);
                self.note_branch(at.mask, staying, site, leaving_reason(kind, site_kind));
                return;
            }
            Op::Switch { .. } => Reason::OtherCase,
            Op::Jump { kind, .. } => match kind {
                JumpKind::Break => Reason::Broke,
                JumpKind::Continue => Reason::Continued,
                JumpKind::Return => Reason::Returned,
                // The source has no statement for this jump, so the lanes keep the cause that they have.
                JumpKind::OverElse => return,
            },
            Op::Exit { early: true } => Reason::Exited,
            _ => return,
        };
        self.set(at.mask, reason, site);
    }

    fn note_branch(&mut self, mask: Mask, staying: Mask, site: SiteId, leaving_reason: Reason) {
        let staying_reason = match leaving_reason {
            Reason::ShortCircuit => Reason::ShortCircuit,
            _ => Reason::ConditionTrue,
        };
        self.set(staying, staying_reason, site);
        self.set(mask & !staying, leaving_reason, site);
    }

    fn set(&mut self, mask: Mask, reason: Reason, site: SiteId) {
        for lane in lanes(mask) {
            self.0[lane] = IdleCause { reason, site };
        }
    }

    /// An entry for each lane of the warp that does not run with those of `at`.
    pub fn idle_lanes(&self, at: &WarpEvent, kernel: &Kernel) -> Vec<Idle> {
        let mut idle = Vec::new();
        for path in &at.warp.paths {
            let next_site = kernel.site_at(path.pc);
            for lane in lanes(path.mask) {
                let cause = parked_cause(self.0[lane], path.state, next_site);
                idle.push(entry(lane, next_site, cause));
            }
        }
        let exited = at.warp.present & !at.warp.live;
        for lane in lanes(exited) {
            idle.push(entry(lane, None, self.0[lane]));
        }
        idle
    }
}

/// Why the lanes whose test is false leave the others. A branch that is not the statement's own is an operator's.
fn leaving_reason(kind: BranchKind, site_kind: SiteKind) -> Reason {
    match (kind, site_kind) {
        (BranchKind::If, SiteKind::If) => Reason::ConditionFalse,
        (BranchKind::Loop, SiteKind::LoopTest) => Reason::LeftLoop,
        _ => Reason::ShortCircuit,
    }
}

/// Why a lane is parked in `state`, where `latest` is what it last did and `next_site` is the statement it has reached.
fn parked_cause(latest: IdleCause, state: PathState, next_site: Option<SiteId>) -> IdleCause {
    let waiting = |reason: Reason| IdleCause {
        reason,
        site: next_site.unwrap_or(latest.site),
    };
    // An operator explains a lane only while the lane is still in that operator's statement.
    let is_past_operator = latest.reason == Reason::ShortCircuit && next_site != Some(latest.site);
    match state {
        PathState::AtBarrier => waiting(Reason::Barrier),
        PathState::AtCollective => waiting(Reason::WarpSync),
        PathState::Polling { .. } => waiting(Reason::Polling),
        PathState::Ready if is_past_operator => IdleCause {
            reason: Reason::Ahead,
            ..latest
        },
        PathState::Ready => latest,
    }
}

fn entry(lane: usize, next_site: Option<SiteId>, cause: IdleCause) -> Idle {
    Idle {
        lanes: 1 << lane,
        at: next_site,
        reason: cause.reason,
        cause: cause.site,
    }
}

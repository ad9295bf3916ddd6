//! `sync-mask`, and `barrier-divergence` within a sub-group: warp functions whose lanes do not all take part.

use std::collections::HashSet;

use crate::ir::{Op, Pc};
use crate::lang::builtins::Party;
use crate::sim::{LaunchContext, PathState, Stop, WarpEvent, collective_at, named_lanes};
use crate::trace::{Finding, Kind, Mask, lane_list, lanes};

pub struct WarpCalls<'a> {
    context: &'a LaunchContext,
    /// Lines, and whether their finding is an error.
    reported: HashSet<(u32, bool)>,
    pub findings: Vec<Finding>,
}

impl<'a> WarpCalls<'a> {
    pub fn new(context: &'a LaunchContext) -> Self {
        WarpCalls {
            context,
            reported: HashSet::new(),
            findings: Vec::new(),
        }
    }

    pub fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; 64]) {
        let Op::Collective(call) = at.op else { return };
        let (context, first) = (self.context, at.mask.trailing_zeros() as usize);
        let wanted = named_lanes(call, at.warp, first, at.mask);
        let elsewhere = lanes(at.mask).map(|lane| pcs[lane]).find(|&pc| pc != at.pc);
        let of_warp = |mask: Mask| {
            format!(
                "{} of warp {} in block {}",
                lane_list(mask),
                at.warp.index,
                at.block
            )
        };
        // Lanes that have nothing left to run are as good as gone.
        let leaving = || {
            at.warp
                .paths
                .iter()
                .filter(|path| context.kernel.site_at(path.pc).is_none())
                .fold(0, |all, path| all | path.mask)
        };
        let missing = Some(wanted & at.warp.live & !at.mask)
            .filter(|&missing| missing != 0)
            .map_or(0, |missing| missing & !leaving());
        let (kind, is_error, message, fix) = match call.party {
            Party::Whole if at.mask != at.warp.present || elsewhere.is_some() => {
                let here = lanes(at.mask)
                    .filter(|&lane| pcs[lane] == at.pc)
                    .fold(0, |all, lane| all | 1 << lane);
                let message = format!(
                    "this sub-group function needs every lane, but only {} made the call",
                    of_warp(here)
                );
                (
                    Kind::BarrierDivergence,
                    true,
                    message,
                    "move the call out of the branch, so that the whole sub-group makes it",
                )
            }
            Party::Masked if at.mask & !wanted != 0 => (
                Kind::SyncMask,
                true,
                format!(
                    "the mask {wanted:#010x} leaves out {}, which made the call",
                    of_warp(at.mask & !wanted)
                ),
                "a caller must be in its own mask: take the mask from `__ballot_sync` before the branch",
            ),
            Party::Masked if missing != 0 => (
                Kind::SyncMask,
                true,
                format!(
                    "the mask {wanted:#010x} names {}, which did not make this call with it",
                    of_warp(missing)
                ),
                "every lane that a mask names must call with the same mask: take it from `__ballot_sync` before the branch",
            ),
            Party::Masked
                if elsewhere
                    .is_some_and(|pc| context.kernel.span(pc) != context.kernel.span(at.pc)) =>
            {
                (
                    Kind::SyncMask,
                    false,
                    format!(
                        "{} meet from different calls, which works from Volta on but which CUDA does not promise",
                        of_warp(at.mask)
                    ),
                    "make one call, after the branches have rejoined",
                )
            }
            _ => return,
        };
        if self.reported.insert((context.line(at.pc), is_error)) {
            self.reported
                .extend(elsewhere.map(|pc| (context.line(pc), is_error)));
            let finding = context.label(
                context.finding(kind, at.place(first), message, fix),
                at.pc,
                "this call",
            );
            let finding = elsewhere.into_iter().fold(finding, |finding, pc| {
                context.label(finding, pc, "met this one")
            });
            self.findings
                .push(if is_error { finding } else { finding.warning() });
        }
    }
}

/// A deadlock in which nothing spins comes from a warp function that names the wrong lanes, and is reported as that.
pub fn blame_for_deadlock(context: &LaunchContext, stop: &Stop, finding: Finding) -> Finding {
    let Stop::Deadlock { paths, .. } = stop else {
        return finding;
    };
    let call = paths
        .iter()
        .find(|(_, path)| path.state == PathState::AtCollective)
        .and_then(|(_, path)| collective_at(&context.kernel, path.pc));
    match call.filter(|_| {
        !paths
            .iter()
            .any(|(_, path)| matches!(path.state, PathState::Polling { .. }))
    }) {
        Some(call) => Finding {
            kind: if call.party == Party::Masked {
                Kind::SyncMask
            } else {
                Kind::BarrierDivergence
            },
            ..finding
        }
        .note("here that is a deadlock: no thread can go on"),
        None => finding,
    }
}

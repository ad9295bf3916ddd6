//! `sync-mask`, and `barrier-divergence` within a sub-group: the lanes of a warp function do not all take part.

use std::collections::HashSet;

use crate::check::cause::{Cause, Explanation, user_lines};
use crate::check::detector::Detector;
use crate::check::wording::{ALL_LANES_MUST_CALL, has_written_mask};
use crate::ir::{Collective, Op, Pc};
use crate::lang::builtins::Party;
use crate::sim::{LaunchContext, ThreadPosition, WarpEvent, named_lanes};
use crate::source::count;
use crate::trace::{Kind, Mask, Severity, lane_list, lanes, lowest_lane, mask_of};

#[derive(Clone, Debug)]
pub struct BadWarpCall {
    /// The first lane of those that met.
    pub caller: ThreadPosition,
    /// Another call, from which some of the lanes came to the same meeting.
    pub other_call: Option<Pc>,
    pub misuse: WarpCallMisuse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WarpCallMisuse {
    /// A sub-group function needs every lane, and only these called it.
    PartOfSubGroup { callers: Mask },
    /// These lanes called with a mask that leaves them out.
    CallersLeftOut { mask: Mask, left_out: Mask },
    /// Every lane called, with a mask that names only some.
    ShortMask { mask: Mask },
    /// `__activemask()` was called in a branch that only these lanes took.
    ActiveMaskInBranch { callers: Mask },
    /// The mask names lanes that did not call with it.
    NamedLanesAbsent { mask: Mask, absent: Mask },
    /// The function chooses its own mask, and these lanes of that did not call it.
    NeededLanesAbsent { absent: Mask },
    /// These lanes met, but from different calls in the source.
    DifferentCalls { callers: Mask },
}

pub struct WarpCallDetector<'a> {
    context: &'a LaunchContext,
    /// A line gets at most one error and one warning.
    reported: HashSet<(u32, Severity)>,
    found: Vec<BadWarpCall>,
}

impl<'a> Detector<'a> for WarpCallDetector<'a> {
    type Found = BadWarpCall;

    fn new(context: &'a LaunchContext) -> Self {
        WarpCallDetector {
            context,
            reported: HashSet::new(),
            found: Vec::new(),
        }
    }

    fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; 64]) {
        let Op::Collective(call) = at.op else { return };
        let other_call = lanes(at.mask).map(|lane| pcs[lane]).find(|&pc| pc != at.pc);
        let misuse = match call.party {
            Party::Whole => sub_group_misuse(at, pcs),
            Party::Masked => self.mask_misuse(at, call, other_call),
            Party::Active => self.active_mask_misuse(at),
        };
        if let Some(misuse) = misuse {
            self.report(BadWarpCall {
                caller: at.place(lowest_lane(at.mask)),
                other_call,
                misuse,
            });
        }
    }

    fn has_found_error(&self) -> bool {
        self.found
            .iter()
            .any(|call| call.severity() == Severity::Error)
    }

    fn finish(self) -> Vec<BadWarpCall> {
        self.found
    }
}

fn sub_group_misuse(at: &WarpEvent, pcs: &[Pc; 64]) -> Option<WarpCallMisuse> {
    let callers = mask_of(lanes(at.mask).filter(|&lane| pcs[lane] == at.pc));
    if callers == at.warp.present {
        return None;
    }
    Some(WarpCallMisuse::PartOfSubGroup { callers })
}

impl WarpCallDetector<'_> {
    fn mask_misuse(
        &self,
        at: &WarpEvent,
        call: &Collective,
        other_call: Option<Pc>,
    ) -> Option<WarpCallMisuse> {
        let mask = named_lanes(call, at.warp, lowest_lane(at.mask), at.mask);
        let left_out = at.mask & !mask;
        if left_out != 0 && at.mask == at.warp.present {
            return Some(WarpCallMisuse::ShortMask { mask });
        }
        if left_out != 0 {
            return Some(WarpCallMisuse::CallersLeftOut { mask, left_out });
        }
        let mut absent = mask & at.warp.live & !at.mask;
        if absent != 0 {
            absent &= !self.leaving_lanes(at);
        }
        if absent != 0 && !has_written_mask(self.context, at.pc) {
            return Some(WarpCallMisuse::NeededLanesAbsent { absent });
        }
        if absent != 0 {
            return Some(WarpCallMisuse::NamedLanesAbsent { mask, absent });
        }
        // Every call is inlined, so two instructions may still be one call in the source.
        let kernel = &self.context.kernel;
        if kernel.span(other_call?) == kernel.span(at.pc) {
            return None;
        }
        Some(WarpCallMisuse::DifferentCalls { callers: at.mask })
    }

    /// Lanes that pool their atomics may rightly work with whichever of them happen to be together.
    fn active_mask_misuse(&self, at: &WarpEvent) -> Option<WarpCallMisuse> {
        let context = self.context;
        let is_in_branch = at.mask != at.warp.present && context.arch.independent_threads;
        let is_active_mask = || {
            context
                .sources()
                .text(context.kernel.span(at.pc))
                .starts_with("__activemask")
        };
        let has_atomics = || {
            context
                .kernel
                .ops
                .iter()
                .any(|op| matches!(op, Op::Atomic(_)))
        };
        (is_in_branch && is_active_mask() && !has_atomics())
            .then_some(WarpCallMisuse::ActiveMaskInBranch { callers: at.mask })
    }

    /// The lanes that have no statement left to run, and so are as good as gone.
    fn leaving_lanes(&self, at: &WarpEvent) -> Mask {
        let mut leaving = 0;
        for path in &at.warp.paths {
            if self.context.kernel.site_at(path.pc).is_none() {
                leaving |= path.mask;
            }
        }
        leaving
    }

    fn report(&mut self, call: BadWarpCall) {
        let severity = call.severity();
        let line = self.context.line(call.caller.pc);
        if !self.reported.insert((line, severity)) {
            return;
        }
        if let Some(pc) = call.other_call {
            self.reported.insert((self.context.line(pc), severity));
        }
        self.found.push(call);
    }
}

impl Cause for BadWarpCall {
    fn kind(&self) -> Kind {
        match self.misuse {
            WarpCallMisuse::PartOfSubGroup { .. } => Kind::BarrierDivergence,
            _ => Kind::SyncMask,
        }
    }

    fn severity(&self) -> Severity {
        match self.misuse {
            WarpCallMisuse::DifferentCalls { .. } | WarpCallMisuse::ActiveMaskInBranch { .. } => {
                Severity::Warning
            }
            _ => Severity::Error,
        }
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.caller)
    }

    fn lines(&self, context: &LaunchContext) -> Vec<u32> {
        let calls = std::iter::once(self.caller.pc).chain(self.other_call);
        user_lines(context, calls.map(|pc| context.kernel.span(pc)))
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let explanation = Explanation::new(self.message(), self.misuse.fix())
            .label(context.kernel.span(self.caller.pc), "this call");
        match self.other_call {
            Some(pc) => explanation.label(context.kernel.span(pc), "met this one"),
            None => explanation,
        }
    }
}

impl BadWarpCall {
    fn message(&self) -> String {
        let ThreadPosition { warp, block, .. } = self.caller;
        let name = |lanes: Mask| format!("{} of warp {warp} in block {block}", lane_list(lanes));
        match self.misuse {
            WarpCallMisuse::PartOfSubGroup { callers } => format!(
                "this sub-group function needs every lane, but only {} made the call",
                name(callers)
            ),
            WarpCallMisuse::CallersLeftOut { mask, left_out } => format!(
                "the mask {mask:#010x} leaves out {}, which made the call",
                name(left_out)
            ),
            WarpCallMisuse::ShortMask { mask } => format!(
                "every lane of warp {warp} in block {block} makes this call, but the mask \
                 {mask:#010x} names only {}",
                count(mask.count_ones().into(), "lane")
            ),
            WarpCallMisuse::ActiveMaskInBranch { callers } => format!(
                "`__activemask()` gave {}, but from Volta on it need not hold every lane that \
                 took the branch",
                name(callers)
            ),
            WarpCallMisuse::NamedLanesAbsent { mask, absent } => format!(
                "the mask {mask:#010x} names {}, which did not make this call with it",
                name(absent)
            ),
            WarpCallMisuse::NeededLanesAbsent { absent } => {
                format!("this call needs {}, which did not make it", name(absent))
            }
            WarpCallMisuse::DifferentCalls { callers } => format!(
                "{} meet from different calls, which works from Volta on but which CUDA does not \
                 promise",
                name(callers)
            ),
        }
    }
}

impl WarpCallMisuse {
    fn fix(self) -> &'static str {
        match self {
            WarpCallMisuse::PartOfSubGroup { .. } => {
                "move the call out of the branch, so that the whole sub-group makes it"
            }
            WarpCallMisuse::CallersLeftOut { .. } => {
                "a caller must be in its own mask: take the mask from `__ballot_sync` before the \
                 branch"
            }
            WarpCallMisuse::ShortMask { .. } => {
                "a mask has one bit for each lane, so 0x1f is five lanes, and all 32 are \
                 `0xffffffff`"
            }
            WarpCallMisuse::ActiveMaskInBranch { .. } => {
                "take the mask before the branch, with `__ballot_sync(0xffffffff, condition)`"
            }
            WarpCallMisuse::NamedLanesAbsent { .. } => {
                "every lane that a mask names must call with the same mask: take it from \
                 `__ballot_sync` before the branch"
            }
            WarpCallMisuse::NeededLanesAbsent { .. } => ALL_LANES_MUST_CALL,
            WarpCallMisuse::DifferentCalls { .. } => {
                "make one call, after the branches have rejoined"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};

    #[test]
    fn a_caller_must_be_in_its_own_mask() {
        let call = facts!(
            BadWarpCall,
            TestKernel::cuda("if (t < 24) __syncwarp(0xffff);")
        );
        let misuse = WarpCallMisuse::CallersLeftOut {
            mask: 0xffff,
            left_out: 0xff_0000,
        };
        assert_eq!(call.misuse, misuse);
    }

    #[test]
    fn a_mask_must_not_name_lanes_that_are_elsewhere() {
        let kernel = TestKernel::cuda("if (t < 8) __syncwarp(0xffff);\n x[t] = 1;").in_lockstep();
        let misuse = WarpCallMisuse::NamedLanesAbsent {
            mask: 0xffff,
            absent: 0xff00,
        };
        assert_eq!(facts!(BadWarpCall, kernel).misuse, misuse);
    }

    #[test]
    fn a_call_with_no_written_mask_needs_all_its_lanes() {
        let kernel = TestKernel::cuda("if (t < 8) __syncwarp();\n x[t] = 1;").in_lockstep();
        let misuse = WarpCallMisuse::NeededLanesAbsent {
            absent: 0xffff_ff00,
        };
        assert_eq!(facts!(BadWarpCall, kernel).misuse, misuse);
    }

    #[test]
    fn a_mask_may_name_lanes_that_have_nothing_left_to_run() {
        TestKernel::cuda("if (t < 8) __syncwarp();")
            .in_lockstep()
            .assert_clean();
    }

    #[test]
    fn meeting_from_two_calls_is_one_warning_on_both_lines() {
        let kernel = TestKernel::cuda("if (t % 2) __syncwarp();\n else __syncwarp();");
        assert_eq!(kernel.kinds_and_lines(), [(Kind::SyncMask, vec![1, 2])]);
        assert!(!kernel.fault().is_error());
    }

    #[test]
    fn a_sub_group_function_needs_every_lane() {
        let kernel = TestKernel::opencl("if (t < 4) x[t] = sub_group_reduce_add(t);").in_lockstep();
        let call = facts!(BadWarpCall, kernel);
        assert_eq!(call.misuse, WarpCallMisuse::PartOfSubGroup { callers: 0xf });
        assert_eq!(call.kind(), Kind::BarrierDivergence);
    }
}

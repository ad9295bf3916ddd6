//! Warp functions: how lanes meet at one, and what each then gets.

use crate::ir::{Collective, Kernel, Op, Pc};
use crate::lang::builtins::{Party, WarpOp};
use crate::lang::scalar::{self, BinaryOp, Value};
use crate::sim::execution::interpreter::dispatch::Turn;
use crate::sim::state::warp::{Path, PathState};
use crate::trace::{Mask, lanes};

pub fn collective_at(kernel: &Kernel, pc: Pc) -> Option<&Collective> {
    if let Op::Collective(collective) = &kernel.ops[pc as usize] {
        Some(collective)
    } else {
        None
    }
}

/// The lanes that `lane` names in its call.
pub fn named_lanes(
    call: &Collective,
    warp: &crate::sim::state::warp::Warp,
    lane: usize,
    active: Mask,
) -> Mask {
    match (call.party, call.mask) {
        (Party::Active, _) => active,
        (_, Some(mask)) => warp.registers.get(mask, lane) & warp.present,
        _ => warp.present,
    }
}

impl Turn<'_> {
    /// Whether the lanes of `mask` could complete the call at `pc` without waiting. Otherwise they are parked.
    pub(in crate::sim) fn arrive(&mut self, call: &Collective, pc: Pc, mask: Mask) -> bool {
        let awaited = lanes(mask).fold(0, |all, lane| {
            all | named_lanes(call, self.warp, lane, mask)
        }) & self.warp.live
            & !mask;
        if awaited != 0 && self.setting.independent {
            self.warp.park(Path {
                pc,
                mask,
                state: PathState::AtCollective,
            });
            self.complete_meetings();
            return false;
        }
        let mut rest = mask;
        while let Some(first) = lanes(rest).next() {
            let wanted = named_lanes(call, self.warp, first, mask);
            let group = lanes(rest)
                .filter(|&lane| named_lanes(call, self.warp, lane, mask) == wanted)
                .fold(0, |all, lane| all | 1 << lane);
            self.meet(group, &[pc; 64]);
            rest &= !group;
        }
        true
    }

    /// Lets go each group whose lanes all wait at the same function with the same mask, on whatever line.
    pub(in crate::sim) fn complete_meetings(&mut self) {
        let (mut pcs, mut waiting) = ([0; 64], 0);
        for path in self
            .warp
            .paths
            .iter()
            .filter(|path| path.state == PathState::AtCollective)
        {
            lanes(path.mask).for_each(|lane| pcs[lane] = path.pc);
            waiting |= path.mask;
        }
        let kernel = self.setting.kernel;
        while let Some(first) = lanes(waiting).next() {
            let request = |lane: usize| {
                collective_at(kernel, pcs[lane])
                    .map(|call| (call.op, named_lanes(call, self.warp, lane, 0)))
            };
            let group = lanes(waiting)
                .filter(|&lane| request(lane) == request(first))
                .fold(0, |all, lane| all | 1 << lane);
            waiting &= !group;
            if request(first).is_some_and(|(_, wanted)| wanted & self.warp.live & !group == 0) {
                self.warp.paths.retain_mut(|path| {
                    path.mask &= !group;
                    path.mask != 0
                });
                self.meet(group, &pcs);
                lanes(group).for_each(|lane| {
                    self.warp.park(Path {
                        pc: pcs[lane] + 1,
                        mask: 1 << lane,
                        state: PathState::Ready,
                    })
                });
            }
        }
    }

    fn meet(&mut self, group: Mask, pcs: &[Pc; 64]) {
        let (kernel, first) = (self.setting.kernel, group.trailing_zeros() as usize);
        self.tell(pcs[first], group, |observer, at| {
            observer.collective(at, pcs)
        });
        let calls =
            || lanes(group).filter_map(|lane| Some((lane, collective_at(kernel, pcs[lane])?)));
        let mut values = [0; 64];
        calls().for_each(|(lane, call)| values[lane] = self.warp.registers.get(call.value, lane));
        let matching = |test: &dyn Fn(u64) -> bool| {
            lanes(group)
                .filter(|&lane| test(values[lane]))
                .fold(0, |all, lane| all | 1 << lane)
        };
        let ballot = matching(&|value| value != 0);
        for (lane, call) in calls() {
            let combine = |op: BinaryOp, among: Mask| {
                lanes(among)
                    .map(|lane| values[lane])
                    .reduce(|a, b| scalar::binary(op, call.scalar, a, b))
                    .unwrap_or(Value::identity(op, call.scalar).bits)
            };
            let result = match call.op {
                WarpOp::Sync => continue,
                WarpOp::Ballot => ballot,
                WarpOp::Match => matching(&|value| value == values[lane]),
                // A lane that takes no part reads as 0. The checker knows the value to be undefined.
                WarpOp::Shuffle => call
                    .lane
                    .and_then(|source| values.get(self.warp.registers.get(source, lane) as usize))
                    .copied()
                    .unwrap_or(0),
                WarpOp::Reduce(op) => combine(op, group),
                WarpOp::Scan { op, inclusive } => combine(
                    op,
                    group & crate::trace::first_lanes(lane + usize::from(inclusive)),
                ),
            };
            self.warp.registers.set(call.dst, lane, result);
        }
    }
}

//! Warp functions, such as shuffles and votes: how lanes meet at one, and what each then gets.

use super::{Announcement, Interpreter};
use crate::ir::{Collective, Kernel, Op, Pc};
use crate::lang::builtins::{Party, WarpOp};
use crate::lang::scalar::{self, BinaryOp, Value};
use crate::sim::state::path::{Path, PathState, lanes_where, lowest_lane};
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::warp::Warp;
use crate::trace::{Mask, first_lanes, lanes};

pub fn collective_at(kernel: &Kernel, pc: Pc) -> Option<&Collective> {
    match &kernel.ops[pc as usize] {
        Op::Collective(call) => Some(call),
        _ => None,
    }
}

/// The lanes that `lane` names in its call, where `active` are the lanes that make the call with it.
pub fn named_lanes(call: &Collective, warp: &Warp, lane: usize, active: Mask) -> Mask {
    if call.party == Party::Active {
        return active;
    }
    match call.mask {
        Some(mask) => warp.registers.get(mask, lane) & warp.present,
        None => warp.present,
    }
}

/// What a waiting lane asks for. Lanes meet if they ask for the same, even on different lines.
#[derive(PartialEq)]
struct MeetingRequest {
    op: WarpOp,
    named: Mask,
}

/// Lanes that complete a warp function together, and what each brings to it.
pub struct Meeting {
    members: Mask,
    /// A lane that takes no part has 0. The checker knows that value to be undefined.
    values: [u64; MAX_WARP_LANES],
    /// The members whose value is not 0.
    ballot: Mask,
}

impl Interpreter<'_> {
    /// Tells whether the lanes of `mask` have completed the call at `pc`. Otherwise they have been parked.
    pub(super) fn arrive_at_collective(&mut self, call: &Collective, pc: Pc, mask: Mask) -> bool {
        let mut named = 0;
        for lane in lanes(mask) {
            named |= named_lanes(call, self.warp, lane, mask);
        }
        let missing = named & self.warp.live & !mask;
        // In lockstep no other lane could come while these wait, so they go on without the missing ones.
        if missing != 0 && self.launch.independent_threads {
            self.warp.park(Path {
                pc,
                mask,
                state: PathState::AtCollective,
            });
            self.complete_waiting_collectives();
            return false;
        }

        // Lanes that name different masks, such as the tiles of a warp, meet apart.
        let mut rest = mask;
        while rest != 0 {
            let named_by = |lane: usize| named_lanes(call, self.warp, lane, mask);
            let wanted = named_by(lowest_lane(rest));
            let members = lanes_where(rest, |lane| named_by(lane) == wanted);
            self.meet(members, &[pc; MAX_WARP_LANES]);
            rest &= !members;
        }
        true
    }

    /// Completes the call of each group of parked lanes that is missing no live lane.
    pub(super) fn complete_waiting_collectives(&mut self) {
        let mut pcs = [0; MAX_WARP_LANES];
        let mut waiting = 0;
        for path in &self.warp.paths {
            if path.state == PathState::AtCollective {
                waiting |= path.mask;
                for lane in lanes(path.mask) {
                    pcs[lane] = path.pc;
                }
            }
        }
        while waiting != 0 {
            let request_of = |lane: usize| self.meeting_request(pcs[lane], lane);
            let request = request_of(lowest_lane(waiting));
            let members = lanes_where(waiting, |lane| request_of(lane) == request);
            waiting &= !members;
            let absent = self.warp.live & !members;
            if request.is_some_and(|request| request.named & absent == 0) {
                self.release_meeting(members, &pcs);
            }
        }
    }

    fn meeting_request(&self, pc: Pc, lane: usize) -> Option<MeetingRequest> {
        let call = collective_at(self.launch.kernel, pc)?;
        Some(MeetingRequest {
            op: call.op,
            // A call that names the active lanes never waits, so which those are does not matter here.
            named: named_lanes(call, self.warp, lane, 0),
        })
    }

    /// Completes the calls of parked lanes, and makes each lane ready after its own.
    fn release_meeting(&mut self, members: Mask, pcs: &[Pc; MAX_WARP_LANES]) {
        for path in &mut self.warp.paths {
            path.mask &= !members;
        }
        self.warp.paths.retain(|path| path.mask != 0);
        self.meet(members, pcs);
        for lane in lanes(members) {
            self.warp.park(Path::ready(pcs[lane] + 1, 1 << lane));
        }
    }

    /// Gives each member the result of its call, which is at its own place in `pcs`.
    fn meet(&mut self, members: Mask, pcs: &[Pc; MAX_WARP_LANES]) {
        let first_pc = pcs[lowest_lane(members)];
        self.announce(Announcement::Collective(pcs), first_pc, members);

        let kernel = self.launch.kernel;
        let registers = &mut self.warp.registers;
        let calls =
            lanes(members).filter_map(|lane| Some((lane, collective_at(kernel, pcs[lane])?)));
        let mut values = [0; MAX_WARP_LANES];
        for (lane, call) in calls.clone() {
            values[lane] = registers.get(call.value, lane);
        }
        let meeting = Meeting::new(members, values);
        for (lane, call) in calls {
            let source_lane = call.lane.map(|source| registers.get(source, lane));
            if let Some(result) = meeting.result(call, lane, source_lane) {
                registers.set(call.dst, lane, result);
            }
        }
    }
}

impl Meeting {
    pub fn new(members: Mask, values: [u64; MAX_WARP_LANES]) -> Meeting {
        Meeting {
            members,
            values,
            ballot: lanes_where(members, |lane| values[lane] != 0),
        }
    }

    /// What `lane` gets, if its call has a result. Only a shuffle has a `source_lane`.
    pub fn result(&self, call: &Collective, lane: usize, source_lane: Option<u64>) -> Option<u64> {
        let values = &self.values;
        let result = match call.op {
            WarpOp::Sync => return None,
            WarpOp::Ballot => self.ballot,
            WarpOp::Match => lanes_where(self.members, |other| values[other] == values[lane]),
            WarpOp::Shuffle => {
                let value = source_lane.and_then(|source| values.get(source as usize));
                value.copied().unwrap_or(0)
            }
            WarpOp::Reduce(op) => self.combine(op, call, self.members),
            WarpOp::Scan { op, inclusive } => {
                let earlier = first_lanes(lane + usize::from(inclusive));
                self.combine(op, call, self.members & earlier)
            }
        };
        Some(result)
    }

    fn combine(&self, op: BinaryOp, call: &Collective, among: Mask) -> u64 {
        lanes(among)
            .map(|lane| self.values[lane])
            .reduce(|a, b| scalar::binary(op, call.scalar, a, b))
            .unwrap_or_else(|| Value::identity(op, call.scalar).bits)
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::{LOCKSTEP, TestLaunch};
    use crate::sim::{PathState, Stop};

    fn four_lanes(body: &str) -> TestLaunch {
        let source = format!("__global__ void k(int* out) {{ int t = threadIdx.x; {body} }}");
        TestLaunch::cuda(&source).blocks_of(1, 4).zeros(4)
    }

    fn results(body: &str) -> Vec<i32> {
        four_lanes(body).run().ints(0)
    }

    #[test]
    fn each_function_gives_its_result() {
        let shuffled = results("out[t] = __shfl_sync(15, t * 10, 3 - t);");
        assert_eq!(shuffled, [30, 20, 10, 0]);
        assert_eq!(results("out[t] = __ballot_sync(15, t != 2);"), [0b1011; 4]);
        let matched = results("out[t] = __match_any_sync(15, t / 3);");
        assert_eq!(matched, [0b0111, 0b0111, 0b0111, 0b1000]);
    }

    #[test]
    fn a_scan_combines_the_lanes_before_and_starts_from_the_identity() {
        let source = "kernel void k(global int* sums, global int* least) {
            int t = get_local_id(0);
            sums[t] = sub_group_scan_inclusive_add(t + 1);
            least[t] = sub_group_scan_exclusive_min(5 - t);
        }";
        let launch = TestLaunch::opencl(source).blocks_of(1, 4);
        let run = launch.zeros(4).zeros(4).run();
        assert_eq!(run.ints(0), [1, 3, 6, 10]);
        assert_eq!(run.ints(1), [i32::MAX, 5, 4, 3]);
    }

    #[test]
    fn lanes_that_name_different_masks_meet_apart() {
        let sums = results("out[t] = __reduce_add_sync(t < 2 ? 3 : 12, t + 1);");
        assert_eq!(sums, [3, 3, 7, 7]);
    }

    #[test]
    fn only_independent_lanes_meet_across_a_branch() {
        let launch = four_lanes(
            "if (t < 2) out[t] = __ballot_sync(15, 1);
            else out[t] = __ballot_sync(15, 1);",
        );
        assert_eq!(launch.run().ints(0), [0b1111; 4]);
        let in_lockstep = launch.arch(LOCKSTEP).run().ints(0);
        assert_eq!(in_lockstep, [0b0011, 0b0011, 0b1100, 0b1100]);
    }

    #[test]
    fn lanes_stop_waiting_for_one_that_exits() {
        let ballots = results("if (t < 3) out[t] = __ballot_sync(15, 1);");
        assert_eq!(ballots, [0b0111, 0b0111, 0b0111, 0]);
    }

    #[test]
    fn lanes_that_wait_for_one_at_a_barrier_are_deadlocked() {
        let run = four_lanes("if (t < 3) __syncwarp(15); __syncthreads();").run();
        let Stop::Deadlock { paths, .. } = run.stop() else {
            panic!("{:?}", run.stop());
        };
        let state_of = |mask| {
            let found = paths.iter().find(|(_, path)| path.mask == mask);
            found.map(|(_, path)| path.state)
        };
        assert_eq!(state_of(0b0111), Some(PathState::AtCollective));
        assert_eq!(state_of(0b1000), Some(PathState::AtBarrier));
    }
}

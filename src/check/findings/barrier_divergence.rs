//! `barrier-divergence`: the threads of a block do not all reach the same barrier, or ask for the same copy.
//!
//! The hardware only counts arrivals, so it lets such threads go on, and so does the simulator. This compares the
//! threads that were counted together.

use std::collections::BTreeSet;

use super::copy_event::marks_a_wait;
use crate::check::cause::{Cause, Explanation, user_lines};
use crate::check::detector::{Detector, paths_at_barriers};
use crate::check::taint::Taint;
use crate::check::wording::{in_dialect, thread_name, thread_name_beside};
use crate::ir::{Kernel, Op, Pc, Reg};
use crate::lang::Dialect;
use crate::sim::{LaunchContext, PathState, ThreadPosition, Warp, WarpEvent, mix};
use crate::trace::{Kind, Mask, lanes, lowest_lane};

#[derive(Clone, Debug)]
pub enum BarrierDivergence {
    /// `waiter` is at a barrier, and `other` was counted with it but is not at the same one.
    Barrier {
        waiter: ThreadPosition,
        other: ThreadPosition,
        whereabouts: Whereabouts,
    },
    /// This thread asks for a work-group copy that not every thread of its block asks for.
    WorkGroupCopy { thread: ThreadPosition },
}

/// Where a thread is, when it should be at a barrier with the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whereabouts {
    /// At that barrier, but in another iteration of a loop around it.
    OtherIteration,
    /// At a barrier on that line, but through another call of its function.
    OtherCall,
    OtherBarrier,
    /// It returned before it came to the barrier.
    Returned,
    /// It went round the barrier, and then left the kernel.
    Ended,
}

pub struct BarrierDetector<'a> {
    context: &'a LaunchContext,
    /// By slot.
    blocks: Vec<BlockArrivals>,
    /// The barriers and copies that a fault names already.
    blamed: BTreeSet<Pc>,
    found: Vec<BarrierDivergence>,
}

/// What the threads of one block have done that a barrier must be held against.
#[derive(Default)]
struct BlockArrivals {
    index: u64,
    /// How many statements the block had started at the last arrival.
    statements: u64,
    /// One thread for each `Exit` that some have taken.
    exits: Vec<ThreadPosition>,
    absentees: Vec<Absentees>,
    /// By thread, since the last barrier.
    copies: Vec<CopyRequests>,
    /// The same for the waits for those copies.
    waits: Vec<CopyRequests>,
    /// Its threads are out of step already, so a later mismatch only follows from the first.
    has_diverged: bool,
}

/// Lanes that were elsewhere when a barrier let their warp go on, since in lockstep a warp arrives as a whole.
/// What they did wrong is known only when they reach a barrier or leave.
#[derive(Clone, Copy)]
struct Absentees {
    warp: u32,
    lanes: Mask,
    /// A thread that was at the barrier.
    waiter: ThreadPosition,
}

/// The work-group copies that one thread has asked for.
#[derive(Clone, Copy, Default)]
struct CopyRequests {
    /// Of the calls and their arguments.
    hash: u64,
    last: Option<ThreadPosition>,
}

impl<'a> Detector<'a> for BarrierDetector<'a> {
    type Found = BarrierDivergence;

    fn new(context: &'a LaunchContext) -> Self {
        BarrierDetector {
            context,
            blocks: Vec::new(),
            blamed: BTreeSet::new(),
            found: Vec::new(),
        }
    }

    fn block_started(&mut self, block: u64, slot: usize, _: &[Warp]) {
        if slot >= self.blocks.len() {
            self.blocks.resize_with(slot + 1, BlockArrivals::default);
        }
        self.blocks[slot] = BlockArrivals {
            index: block,
            ..BlockArrivals::default()
        };
    }

    #[inline(always)]
    fn before(&mut self, at: &WarpEvent, _: &Taint) {
        match *at.op {
            Op::Barrier(_) | Op::Exit { .. } => self.arrive(at),
            Op::Agree(arguments) => self.request_copy(at, arguments),
            _ => {}
        }
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        self.compare_copies(slot);
        self.compare_arrivals(slot, warps);
    }

    fn block_ended(&mut self, slot: usize) {
        self.compare_copies(slot);
    }

    fn has_found_error(&self) -> bool {
        !self.found.is_empty()
    }

    fn finish(self) -> Vec<BarrierDivergence> {
        self.found
    }
}

impl BarrierDetector<'_> {
    /// Lanes come to a barrier or leave the kernel.
    fn arrive(&mut self, at: &WarpEvent) {
        let block = &mut self.blocks[at.slot];
        block.statements = at.statements;
        let is_exit = matches!(at.op, Op::Exit { .. });
        if is_exit && block.exits.iter().all(|exit| exit.pc != at.pc) {
            block.exits.push(at.place(lowest_lane(at.mask)));
        }
        let latecomers = block
            .absentees
            .iter()
            .find(|absent| absent.warp == at.warp.index && absent.lanes & at.mask != 0);
        if let Some(&Absentees { lanes, waiter, .. }) = latecomers {
            let latecomer = at.place(lowest_lane(lanes & at.mask));
            self.report_mismatch(at.slot, waiter, latecomer);
        }
    }

    fn request_copy(&mut self, at: &WarpEvent, arguments: Reg) {
        let threads = self.context.shape().block.count() as usize;
        let first_thread = (at.warp.index * self.context.arch.warp_size) as usize;
        let block = &mut self.blocks[at.slot];
        let is_wait = marks_a_wait(at.warp.registers.get(arguments, lowest_lane(at.mask)));
        let copies = if is_wait {
            &mut block.waits
        } else {
            &mut block.copies
        };
        copies.resize(threads, CopyRequests::default());
        for lane in lanes(at.mask) {
            let requests = &mut copies[first_thread + lane];
            let arguments = at.warp.registers.get(arguments, lane);
            requests.hash = mix(requests.hash ^ u64::from(at.pc), arguments);
            requests.last = Some(at.place(lane));
        }
    }

    fn compare_copies(&mut self, slot: usize) {
        let copies = std::mem::take(&mut self.blocks[slot].copies);
        let waits = std::mem::take(&mut self.blocks[slot].waits);
        // Copies that differ give events that differ, so the copies are blamed first.
        let mut pairs = copies.windows(2).chain(waits.windows(2));
        let Some(pair) = pairs.find(|pair| pair[0].hash != pair[1].hash) else {
            return;
        };
        let last_requests = pair.iter().filter_map(|requests| requests.last);
        if let Some(thread) = last_requests.max_by_key(|thread| thread.pc)
            && self.blamed.insert(thread.pc)
        {
            self.found.push(BarrierDivergence::WorkGroupCopy { thread });
        }
    }

    /// Holds every thread of a block against the first that waits at the barrier which is about to open.
    fn compare_arrivals(&mut self, slot: usize, warps: &[Warp]) {
        let Some((first_warp, waiter)) = self.first_waiter(slot, warps) else {
            return;
        };
        if let Some(other) = self.waiter_elsewhere(warps, first_warp, waiter) {
            self.report_mismatch(slot, waiter, other);
            return;
        }
        for exit in self.blocks[slot].exits.clone() {
            self.report_mismatch(slot, waiter, exit);
        }
        self.blocks[slot].note_absentees(warps, waiter);
    }

    fn first_waiter<'w>(
        &self,
        slot: usize,
        warps: &'w [Warp],
    ) -> Option<(&'w Warp, ThreadPosition)> {
        let block = &self.blocks[slot];
        let (warp, path) = paths_at_barriers(warps).next()?;
        let waiter = ThreadPosition {
            block: block.index,
            warp: warp.index,
            lane: lowest_lane(path.mask) as u32,
            pc: path.pc,
            statements: block.statements,
        };
        Some((warp, waiter))
    }

    /// A thread that waits at another barrier than `waiter`, or at the same one in another iteration of a loop.
    fn waiter_elsewhere(
        &self,
        warps: &[Warp],
        first_warp: &Warp,
        waiter: ThreadPosition,
    ) -> Option<ThreadPosition> {
        let counters = loop_counters(&self.context.kernel, waiter.pc);
        for (warp, path) in paths_at_barriers(warps) {
            let is_in_other_iteration = |lane: usize| {
                counters.iter().any(|&counter| {
                    let expected = first_warp.registers.get(counter, waiter.lane as usize);
                    warp.registers.get(counter, lane) != expected
                })
            };
            let is_elsewhere = |&lane: &usize| path.pc != waiter.pc || is_in_other_iteration(lane);
            if let Some(lane) = lanes(path.mask).find(is_elsewhere) {
                return Some(ThreadPosition {
                    warp: warp.index,
                    lane: lane as u32,
                    pc: path.pc,
                    ..waiter
                });
            }
        }
        None
    }

    /// `waiter` is at a barrier, and `other` was counted with it.
    fn report_mismatch(&mut self, slot: usize, waiter: ThreadPosition, other: ThreadPosition) {
        let context = self.context;
        let whereabouts = whereabouts(context, waiter.pc, other.pc);
        let may_return =
            context.program().dialect == Dialect::Cuda && context.arch.barriers_count_exits;
        if whereabouts == Whereabouts::Returned && may_return {
            return;
        }
        let had_diverged = std::mem::replace(&mut self.blocks[slot].has_diverged, true);
        if had_diverged || self.blamed.contains(&waiter.pc) || self.blamed.contains(&other.pc) {
            return;
        }
        self.blamed.insert(waiter.pc);
        if matches!(context.kernel.ops[other.pc as usize], Op::Barrier(_)) {
            self.blamed.insert(other.pc);
        }
        self.found.push(BarrierDivergence::Barrier {
            waiter,
            other,
            whereabouts,
        });
    }
}

impl BlockArrivals {
    fn note_absentees(&mut self, warps: &[Warp], waiter: ThreadPosition) {
        for warp in warps {
            for path in &warp.paths {
                let covers =
                    |known: &Absentees| known.warp == warp.index && path.mask & !known.lanes == 0;
                if path.state != PathState::AtBarrier && !self.absentees.iter().any(covers) {
                    self.absentees.push(Absentees {
                        warp: warp.index,
                        lanes: path.mask,
                        waiter,
                    });
                }
            }
        }
    }
}

/// The registers that count the iterations of the loops around a barrier.
fn loop_counters(kernel: &Kernel, barrier: Pc) -> &[Reg] {
    match &kernel.ops[barrier as usize] {
        Op::Barrier(barrier) => &barrier.laps,
        _ => &[],
    }
}

/// Where a thread at `other` is, as seen from `barrier`.
fn whereabouts(context: &LaunchContext, barrier: Pc, other: Pc) -> Whereabouts {
    let kernel = &context.kernel;
    match kernel.ops[other as usize] {
        Op::Barrier(_) if other == barrier => Whereabouts::OtherIteration,
        Op::Barrier(_) if context.line(other) == context.line(barrier) => Whereabouts::OtherCall,
        Op::Barrier(_) => Whereabouts::OtherBarrier,
        Op::Exit { early: true } if !went_round(kernel, barrier, other) => Whereabouts::Returned,
        _ => Whereabouts::Ended,
    }
}

/// Whether a thread that returned at `exit` had skipped a branch that holds the barrier, and not left before it.
fn went_round(kernel: &Kernel, barrier: Pc, exit: Pc) -> bool {
    if !loop_counters(kernel, barrier).is_empty() {
        return false;
    }
    (barrier + 1..exit).any(|pc| {
        let Op::Join { start } = kernel.ops[pc as usize] else {
            return false;
        };
        // The region of an inlined call ends in a join too, but no thread can skip that.
        let is_branch = matches!(
            kernel.ops[start as usize],
            Op::Branch { .. } | Op::Switch { .. }
        );
        is_branch && start < barrier
    })
}

impl Cause for BarrierDivergence {
    fn kind(&self) -> Kind {
        Kind::BarrierDivergence
    }

    fn position(&self) -> Option<ThreadPosition> {
        match *self {
            BarrierDivergence::Barrier { waiter, .. } => Some(waiter),
            BarrierDivergence::WorkGroupCopy { thread } => Some(thread),
        }
    }

    fn lines(&self, context: &LaunchContext) -> Vec<u32> {
        let mut threads = Vec::from_iter(self.position());
        if let BarrierDivergence::Barrier {
            other,
            whereabouts: Whereabouts::OtherBarrier | Whereabouts::Returned,
            ..
        } = *self
        {
            threads.push(other);
        }
        let spans = threads.iter().map(|thread| context.kernel.span(thread.pc));
        user_lines(context, spans)
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        match *self {
            BarrierDivergence::Barrier {
                waiter,
                other,
                whereabouts,
            } => explain_barrier(context, waiter, other, whereabouts),
            BarrierDivergence::WorkGroupCopy { thread } => explain_copy(context, thread),
        }
    }
}

fn explain_barrier(
    context: &LaunchContext,
    waiter: ThreadPosition,
    other: ThreadPosition,
    whereabouts: Whereabouts,
) -> Explanation {
    let message = format!(
        "{} is at the barrier on line {}, but {} {}",
        thread_name(context, waiter),
        context.line(waiter.pc),
        thread_name_beside(context, other, waiter),
        whereabouts.phrase(context.line(other.pc))
    );
    let explanation = Explanation::new(message, whereabouts.fix(context))
        .label(context.kernel.span(waiter.pc), "not all threads are here")
        .note(
            "the language leaves this undefined. The hardware only counts arrivals, so here it \
             let the threads go on",
        );
    let other_span = context.kernel.span(other.pc);
    match whereabouts {
        Whereabouts::OtherBarrier => explanation.label(other_span, "counted as the same barrier"),
        Whereabouts::Returned => explanation.label(other_span, "some threads leave here"),
        _ => explanation,
    }
}

fn explain_copy(context: &LaunchContext, thread: ThreadPosition) -> Explanation {
    Explanation::new(
        format!(
            "{} asks for this work-group copy, but not every thread of its block asks for the same",
            thread_name(context, thread)
        ),
        "make the call in every thread, with the same arguments",
    )
    .label(context.kernel.span(thread.pc), "this copy")
}

impl Whereabouts {
    /// Says where a thread on `line` is, after its name.
    fn phrase(self, line: u32) -> String {
        match self {
            Whereabouts::OtherIteration => "is there in another lap of the loop".into(),
            Whereabouts::OtherCall => "came to it through another call".into(),
            Whereabouts::OtherBarrier => format!("is at the one on line {line}"),
            Whereabouts::Returned => format!("has returned on line {line}"),
            Whereabouts::Ended => "ends without it".into(),
        }
    }

    fn fix(self, context: &LaunchContext) -> String {
        const RULE: &str = "every thread of the block must reach the same barrier equally often";
        match self {
            Whereabouts::OtherIteration => {
                format!("{RULE}: give the loop the same laps in all threads")
            }
            Whereabouts::OtherCall => format!("{RULE}: move the call out of the branch"),
            Whereabouts::OtherBarrier => format!(
                "{RULE}: move it out of the branch, or use `{}` to hold one warp alone",
                in_dialect(context, "sub_group_barrier", "__syncwarp()")
            ),
            Whereabouts::Returned => "CUDA allows that, but OpenCL does not: guard the work with \
                                      `if`, and let every thread reach the barrier"
                .into(),
            Whereabouts::Ended => format!(
                "{RULE}: move it out of the branch, and give its loop the same laps in all threads"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};

    #[track_caller]
    fn whereabouts_in(kernel: TestKernel) -> Whereabouts {
        match facts!(BarrierDivergence, kernel.shape(2, 64)) {
            BarrierDivergence::Barrier { whereabouts, .. } => whereabouts,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn it_tells_where_the_other_threads_are() {
        let cases = [
            ("if (t < 32) __syncthreads();", Whereabouts::Ended),
            (
                "if (t < 32) __syncthreads();\n else __syncthreads();",
                Whereabouts::OtherBarrier,
            ),
            (
                "for (int i = 0; i < 2; i++) if (i == t / 32) __syncthreads();",
                Whereabouts::OtherIteration,
            ),
        ];
        for (body, expected) in cases {
            assert_eq!(whereabouts_in(TestKernel::cuda(body)), expected, "{body}");
        }
    }

    #[test]
    fn a_return_before_a_barrier_is_allowed_only_in_cuda() {
        let opencl = TestKernel::opencl("if (t > 40) return;\n barrier(CLK_LOCAL_MEM_FENCE);");
        assert_eq!(whereabouts_in(opencl), Whereabouts::Returned);
        TestKernel::cuda("if (t > 40) return;\n __syncthreads();")
            .shape(1, 64)
            .assert_clean();
    }

    #[test]
    fn in_lockstep_the_lanes_that_skip_a_barrier_are_caught_when_they_leave() {
        let kernel = TestKernel::cuda("if (t % 2) __syncthreads();").in_lockstep();
        assert_eq!(whereabouts_in(kernel), Whereabouts::Ended);
    }

    #[test]
    fn a_branch_that_a_whole_block_takes_may_hold_a_barrier() {
        TestKernel::cuda("if (b == 1) __syncthreads();")
            .shape(2, 64)
            .assert_clean();
    }

    #[test]
    fn every_thread_must_ask_for_the_same_work_group_copy() {
        let copy_from = |source: &str| {
            TestKernel::opencl(&format!(
                "local int s[4]; event_t e = async_work_group_copy(s, {source}, 4, 0); wait_group_events(1, &e);"
            ))
        };
        let fault = facts!(BarrierDivergence, copy_from("x + t / 8"));
        assert!(matches!(fault, BarrierDivergence::WorkGroupCopy { .. }));
        copy_from("x").assert_clean();
    }
}

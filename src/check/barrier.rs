//! `barrier-divergence`: threads of a block that the hardware counts together, but that are not at the same barrier.

use std::collections::BTreeSet;

use super::in_dialect;
use crate::ir::{Op, Pc, Reg};
use crate::lang::Dialect;
use crate::sim::{LaunchContext, PathState, ThreadPosition, Warp, WarpEvent, mix};
use crate::trace::{Finding, Kind, Mask, lanes};

#[derive(Default)]
struct BlockState {
    index: u64,
    statements: u64,
    /// One thread for each `Exit` that some have taken.
    exits: Vec<ThreadPosition>,
    /// In lockstep a warp arrives as a whole. These lanes were elsewhere, while that thread was at the barrier.
    absent: Vec<(u32, Mask, ThreadPosition)>,
    /// By thread, a hash of the work-group copies that it has asked for since the last barrier, and the last of them.
    copies: Vec<(u64, Option<ThreadPosition>)>,
}

pub struct Barriers<'a> {
    context: &'a LaunchContext,
    blocks: Vec<BlockState>,
    /// The barriers that the first fault in each block involves. Later ones only follow from it.
    blamed: BTreeSet<Pc>,
    spoilt: BTreeSet<u64>,
    findings: Vec<Finding>,
}

impl<'a> Barriers<'a> {
    pub fn new(context: &'a LaunchContext) -> Self {
        Barriers {
            context,
            blocks: Vec::new(),
            blamed: BTreeSet::new(),
            spoilt: BTreeSet::new(),
            findings: Vec::new(),
        }
    }

    pub fn finish(self) -> Vec<Finding> {
        self.findings
    }

    pub fn start(&mut self, index: u64, slot: usize) {
        self.blocks
            .resize_with(self.blocks.len().max(slot + 1), BlockState::default);
        self.spoilt.remove(&self.blocks[slot].index);
        self.blocks[slot] = BlockState {
            index,
            ..BlockState::default()
        };
    }

    /// Lanes come to a barrier or leave the kernel.
    pub fn arrive(&mut self, at: &WarpEvent) {
        let block = &mut self.blocks[at.slot];
        block.statements = at.statements;
        if matches!(at.op, Op::Exit { .. }) && block.exits.iter().all(|exit| exit.pc != at.pc) {
            block
                .exits
                .push(at.place(at.mask.trailing_zeros() as usize));
        }
        let missed = block
            .absent
            .iter()
            .find(|(warp, mask, _)| *warp == at.warp.index && mask & at.mask != 0);
        if let Some(&(_, mask, waiter)) = missed {
            self.judge(waiter, at.place((mask & at.mask).trailing_zeros() as usize));
        }
    }

    pub fn copy(&mut self, at: &WarpEvent, arguments: Reg) {
        let (context, copies) = (self.context, &mut self.blocks[at.slot].copies);
        copies.resize(context.shape().block.count() as usize, (0, None));
        for lane in lanes(at.mask) {
            let (hash, last) =
                &mut copies[(at.warp.index * context.arch.warp_size) as usize + lane];
            (*hash, *last) = (
                mix(
                    *hash ^ u64::from(at.pc),
                    at.warp.registers.get(arguments, lane),
                ),
                Some(at.place(lane)),
            );
        }
    }

    fn compare_copies(&mut self, slot: usize) {
        let copies = std::mem::take(&mut self.blocks[slot].copies);
        let odd = copies
            .windows(2)
            .find(|pair| pair[0].0 != pair[1].0)
            .and_then(|pair| {
                pair.iter()
                    .filter_map(|(_, last)| *last)
                    .max_by_key(|place| place.pc)
            });
        if let Some(place) = odd.filter(|place| self.blamed.insert(place.pc)) {
            let message = format!(
                "{} asks for this work-group copy, but not every thread of its block asks for the same",
                self.context.thread(place)
            );
            let finding = self.context.finding(
                Kind::BarrierDivergence,
                place,
                message,
                "make the call in every thread, with the same arguments",
            );
            self.findings
                .push(self.context.label(finding, place.pc, "this copy"));
        }
    }

    pub fn release(&mut self, slot: usize, warps: &[Warp]) {
        self.compare_copies(slot);
        let BlockState {
            index, statements, ..
        } = self.blocks[slot];
        let place = |warp: &Warp, lane: usize, pc: Pc| ThreadPosition {
            block: index,
            warp: warp.index,
            lane: lane as u32,
            pc,
            statements,
        };
        let paths = warps
            .iter()
            .flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)));
        let waiting = paths
            .clone()
            .filter(|(_, path)| path.state == PathState::AtBarrier);
        let Some((first, path)) = waiting.clone().next() else {
            return;
        };
        let waiter = place(first, path.mask.trailing_zeros() as usize, path.pc);
        let Op::Barrier(barrier) = &self.context.kernel.ops[path.pc as usize] else {
            return;
        };
        for (warp, path) in waiting {
            let lap = |lane: usize| {
                barrier
                    .laps
                    .iter()
                    .map(move |&counter| warp.registers.get(counter, lane))
            };
            let is_elsewhere = |&lane: &usize| {
                path.pc != waiter.pc
                    || !lap(lane).eq(barrier
                        .laps
                        .iter()
                        .map(|&counter| first.registers.get(counter, waiter.lane as usize)))
            };
            if let Some(lane) = lanes(path.mask).find(is_elsewhere) {
                return self.judge(waiter, place(warp, lane, path.pc));
            }
        }
        self.blocks[slot]
            .exits
            .clone()
            .into_iter()
            .for_each(|exit| self.judge(waiter, exit));
        for (warp, path) in paths.filter(|(_, path)| path.state != PathState::AtBarrier) {
            let absent = &mut self.blocks[slot].absent;
            if absent
                .iter()
                .all(|&(known, mask, _)| known != warp.index || path.mask & !mask != 0)
            {
                absent.push((warp.index, path.mask, waiter));
            }
        }
    }

    /// Whether a thread that returned at `exit` had gone round the barrier, and not left before it.
    fn went_round(&self, barrier: Pc, exit: Pc) -> bool {
        let ops = &self.context.kernel.ops;
        let is_in_loop =
            matches!(&ops[barrier as usize], Op::Barrier(barrier) if !barrier.laps.is_empty());
        // The region of the call that holds the barrier ends too, but nothing can jump over that.
        let is_skipped = |(op, pc): (&Op, Pc)| matches!(*op, Op::Join { start } if start < barrier && pc > barrier && matches!(ops[start as usize], Op::Branch { .. } | Op::Switch { .. }));
        !is_in_loop && ops.iter().zip(0..exit).any(is_skipped)
    }

    /// `waiter` is at a barrier, and `other` was counted with it.
    fn judge(&mut self, waiter: ThreadPosition, other: ThreadPosition) {
        let (context, op) = (self.context, &self.context.kernel.ops[other.pc as usize]);
        let returned = *op == Op::Exit { early: true } && !self.went_round(waiter.pc, other.pc);
        if returned
            && context.program().dialect == Dialect::Cuda
            && context.arch.barriers_count_exits
        {
            return;
        }
        let is_known = self.blamed.contains(&waiter.pc) || self.blamed.contains(&other.pc);
        if !self.spoilt.insert(waiter.block) || is_known {
            return;
        }
        self.blamed.extend(
            [waiter.pc]
                .into_iter()
                .chain(matches!(op, Op::Barrier(_)).then_some(other.pc)),
        );
        let (one, another, line) = (
            context.thread(waiter),
            context.thread_within(other, waiter),
            context.line(waiter.pc),
        );
        let everyone = "every thread of the block must reach the same barrier equally often";
        let (how, label, fix) = match op {
            Op::Barrier(_) if other.pc == waiter.pc => ("is there in another lap of the loop".into(), None, format!("{everyone}: give the loop the same laps in all threads")),
            Op::Barrier(_) if context.line(other.pc) == line => ("came to it through another call".into(), None, format!("{everyone}: move the call out of the branch")),
            Op::Barrier(_) => (
                format!("is at the one on line {}", context.line(other.pc)),
                Some("counted as the same barrier"),
                format!("{everyone}: move it out of the branch, or use {} to hold one warp alone", in_dialect(context, "`sub_group_barrier`", "`__syncwarp()`")),
            ),
            _ if returned => (
                format!("has returned on line {}", context.line(other.pc)),
                Some("some threads leave here"),
                "CUDA allows that, but OpenCL does not: guard the work with `if`, and let every thread reach the barrier".into(),
            ),
            _ => ("ends without it".into(), None, format!("{everyone}: move it out of the branch, and give its loop the same laps in all threads")),
        };
        let message = format!("{one} is at the barrier on line {line}, but {another} {how}");
        let finding = context.label(
            context.finding(Kind::BarrierDivergence, waiter, message, fix),
            waiter.pc,
            "not all threads are here",
        );
        let finding = label.into_iter().fold(finding, |finding, label| {
            context.label(finding, other.pc, label)
        });
        self.findings.push(finding.note(
            "the language leaves this undefined. The hardware only counts arrivals, so here it let the threads go on",
        ));
    }
}

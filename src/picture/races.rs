//! Finds all the cells that a race touches, where its finding names only one.
//!
//! It decides no verdict. It looks only at the lines on which the checker has found a race, and takes two accesses
//! there to be ordered if a barrier, or within a warp any warp function, lies between them.

use std::collections::BTreeSet;

use super::array::Arrays;
use super::touches::{ThreadNumber, access_of, part_of, thread_number};
use crate::sim::{LaunchContext, Pointer, WarpEvent};
use crate::trace::{AccessKind, Finding, Kind, lanes};

/// The lines of the races that can change a result.
pub fn racing_lines(findings: &[Finding]) -> BTreeSet<u32> {
    let is_race = |finding: &&Finding| finding.kind == Kind::Race && finding.is_error();
    let races = findings.iter().filter(is_race);
    races.flat_map(|race| race.lines.iter().copied()).collect()
}

#[derive(Clone, Copy, Default)]
struct Visit {
    thread: ThreadNumber,
    /// How many barriers its block had passed, and how many warp functions its warp had. Both wrap round.
    barriers: u16,
    warp_calls: u8,
    is_atomic: bool,
}

#[derive(Clone, Copy, Default)]
struct CellHistory {
    write: Visit,
    /// By two different threads, so that a thread's own read does not hide another's.
    reads: [Visit; 2],
    is_raced: bool,
}

#[derive(Clone, Default)]
struct BlockClock {
    barriers: u16,
    /// By warp.
    warp_calls: Vec<u8>,
}

pub struct RaceMarker<'a> {
    context: &'a LaunchContext,
    /// By instruction.
    is_racing: Vec<bool>,
    /// By array, and then by cell.
    histories: Vec<Vec<CellHistory>>,
    /// By slot.
    clocks: Vec<BlockClock>,
}

impl<'a> RaceMarker<'a> {
    pub fn new(context: &'a LaunchContext, arrays: &Arrays, lines: &BTreeSet<u32>) -> Self {
        let is_racing = |(pc, _)| !lines.is_empty() && lines.contains(&context.line(pc));
        RaceMarker {
            context,
            is_racing: context.kernel.numbered_ops().map(is_racing).collect(),
            histories: vec![Vec::new(); arrays.list.len()],
            clocks: Vec::new(),
        }
    }

    pub fn block_started(&mut self, slot: usize, warps: usize) {
        if self.clocks.len() <= slot {
            self.clocks.resize(slot + 1, BlockClock::default());
        }
        self.clocks[slot].warp_calls.resize(warps, 0);
    }

    pub fn barrier(&mut self, slot: usize) {
        let barriers = &mut self.clocks[slot].barriers;
        *barriers = barriers.wrapping_add(1);
    }

    pub fn collective(&mut self, at: &WarpEvent) {
        let calls = &mut self.clocks[at.slot].warp_calls[at.warp.index as usize];
        *calls = calls.wrapping_add(1);
    }

    /// Looks only at shared memory, or only at buffers.
    pub fn access(&mut self, arrays: &Arrays, in_shared: bool, at: &WarpEvent, pointers: &[u64]) {
        if !self.is_racing[at.pc as usize] {
            return;
        }
        let Some((kind, bytes)) = access_of(at.op) else {
            return;
        };
        let clock = &self.clocks[at.slot];
        for lane in lanes(at.mask) {
            let Some((index, cells)) = arrays.touched(Pointer(pointers[lane]), bytes) else {
                continue;
            };
            let array = &arrays.list[index];
            if array.is_shared() != in_shared {
                continue;
            }
            let visit = Visit {
                thread: thread_number(self.context, at, lane),
                barriers: clock.barriers,
                warp_calls: clock.warp_calls[at.warp.index as usize],
                is_atomic: kind == AccessKind::Atomic,
            };
            for history in part_of(&mut self.histories[index], array.cells, &cells) {
                history.add(self.context, visit, kind);
            }
        }
    }

    /// In order.
    pub fn raced_cells(&self, array: usize) -> Vec<usize> {
        let histories = self.histories[array].iter().enumerate();
        let raced = histories.filter(|(_, history)| history.is_raced);
        raced.map(|(cell, _)| cell).collect()
    }
}

impl CellHistory {
    fn add(&mut self, context: &LaunchContext, visit: Visit, kind: AccessKind) {
        self.is_raced |= conflict(context, self.write, visit);
        if kind == AccessKind::Load {
            if self.reads[0].thread != visit.thread {
                self.reads[1] = self.reads[0];
            }
            self.reads[0] = visit;
        } else {
            self.is_raced |= self
                .reads
                .iter()
                .any(|&read| conflict(context, read, visit));
            self.write = visit;
        }
    }
}

fn conflict(context: &LaunchContext, earlier: Visit, later: Visit) -> bool {
    if earlier.thread == 0 || earlier.thread == later.thread {
        return false;
    }
    if earlier.is_atomic && later.is_atomic {
        return false;
    }
    let threads = context.shape().block.count() as u32;
    let block = |visit: Visit| (visit.thread - 1) / threads;
    let warp = |visit: Visit| (visit.thread - 1) % threads / context.arch.warp_size;
    if block(earlier) != block(later) {
        return true;
    }
    let is_warp_ordered = warp(earlier) == warp(later) && earlier.warp_calls != later.warp_calls;
    earlier.barriers == later.barriers && !is_warp_ordered
}

//! The events that the simulator announces. An observer can look at anything and change nothing.

use super::stop::ThreadPosition;
use crate::ir::{Op, Pc};
use crate::sim::memory::view::MemoryView;
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::warp::Warp;
use crate::trace::Mask;

/// Some lanes of a warp, at an instruction.
#[derive(Clone, Copy)]
pub struct WarpEvent<'a> {
    pub block: u64,
    /// Numbers the resident blocks from 0. A later block takes over the number of one that has ended.
    pub slot: usize,
    /// How many statements the block has started.
    pub statements: u64,
    /// Its parked paths do not include these lanes.
    pub warp: &'a Warp,
    pub pc: Pc,
    pub op: &'a Op,
    pub mask: Mask,
}

impl WarpEvent<'_> {
    pub fn place(&self, lane: usize) -> ThreadPosition {
        ThreadPosition {
            block: self.block,
            warp: self.warp.index,
            lane: lane as u32,
            pc: self.pc,
            statements: self.statements,
        }
    }
}

/// A warp has had a turn.
#[derive(Clone, Copy)]
pub struct TurnEvent {
    pub slot: usize,
    /// What the turn counted towards the step limit, and what the block has so far.
    pub steps: u64,
    pub block_steps: u64,
}

#[allow(unused_variables)]
pub trait Observer {
    /// Tells whether it wants to hear about this block. A block that nobody observes takes the fast path.
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool;

    fn block_ended(&mut self, block: u64, slot: usize) {}

    /// Whether the run must go on past its deadline, because a block that was asked for has not ended.
    fn awaits_block(&self) -> bool {
        false
    }

    /// Whether it will want no further block.
    fn has_finished(&self) -> bool {
        false
    }

    /// Tells whether it still wants to hear about the block.
    fn turn_ended(&mut self, turn: TurnEvent) -> bool {
        true
    }

    /// Comes before every instruction and mark.
    fn before(&mut self, at: WarpEvent) {}

    /// Follows an instruction or mark from which the lanes go straight on to the next.
    fn after(&mut self, at: WarpEvent) {}

    /// A load, store or atomic is about to use these pointers, one for each lane. Those of active lanes are in bounds.
    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {}

    /// A barrier is about to release every path that waits at one.
    fn barrier(&mut self, slot: usize, warps: &[Warp]) {}

    /// A warp comes to the named barrier `id`. If that opens it, `released` has the warps that waited there.
    fn named_barrier(&mut self, slot: usize, warp: u32, id: usize, released: Option<&[u32]>) {}

    /// The lanes of `at` are about to complete a warp function together, each at its own place in `pcs`.
    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; MAX_WARP_LANES]) {}
}

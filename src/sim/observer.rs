//! What the simulator announces. An observer can look at anything and change nothing.

use super::warp::Warp;
use crate::ir::{Op, Pc};
use crate::trace::Mask;

/// Some lanes of a warp, at an instruction.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub block: u64,
    /// Numbers the resident blocks from 0, and is used again when a block retires.
    pub slot: usize,
    /// How many statements the block has started.
    pub statements: u64,
    /// Its paths are all but this one.
    pub warp: &'a Warp,
    pub pc: Pc,
    pub op: &'a Op,
    pub mask: Mask,
}

#[allow(unused_variables)]
pub trait Observer {
    /// Whether to hear about this block. One that nobody watches runs at full speed.
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool;

    fn block_ended(&mut self, block: u64, slot: usize) {}

    /// Whether the run must go on past its deadline, because a block that was asked for has not ended.
    fn awaits_block(&self) -> bool {
        false
    }

    fn before(&mut self, at: At) {}

    /// Follows an instruction that neither branches nor waits.
    fn after(&mut self, at: At) {}

    /// A load, store or atomic is about to use these pointers, one for each lane. Those of active lanes are good.
    fn access(&mut self, at: At, pointers: &[u64]) {}

    /// A barrier is about to release every path that waits at one.
    fn barrier(&mut self, slot: usize, warps: &[Warp]) {}

    /// The lanes of `at` are about to complete a warp function together, each at its own place in `pcs`.
    fn meeting(&mut self, at: At, pcs: &[Pc; 64]) {}
}

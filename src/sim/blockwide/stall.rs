//! Proves that a loop never ends: a whole lap has left all that decides its branches as it was.
//!
//! That is what `s *= 2` from 0 comes to, or a binary search that keeps its middle. A lap is watched only now and then,
//! so it costs nothing.

use std::ops::RangeInclusive;

use super::registers::{BlockRegisters, Slot};
use super::threads::ThreadSet;
use crate::ir::optimize::BlockId;
use crate::sim::execution::interpreter::gather::HALVES;
use crate::sim::state::registers::chunk_lanes;

/// Where a register is that a loop carries from lap to lap, and that decides its branches.
#[derive(Clone, Copy)]
pub enum Deciding {
    Lanes(Slot),
    Compact(Slot),
}

/// A loop at the end of a lap.
#[derive(PartialEq)]
pub struct LapEnd {
    /// Its first block and its last.
    pub body: RangeInclusive<BlockId>,
    /// How often the loop has been entered, so that two laps of one visit can be told from those of two.
    entries: u64,
    active: ThreadSet,
    values: Vec<u64>,
}

impl LapEnd {
    pub fn new(
        body: RangeInclusive<BlockId>,
        entries: u64,
        deciding: &[Deciding],
        registers: &BlockRegisters,
        active: &ThreadSet,
    ) -> LapEnd {
        let mut values = Vec::new();
        for &register in deciding {
            for (warp, mask) in active.warps() {
                match register {
                    Deciding::Lanes(slot) => {
                        values.extend(chunk_lanes(mask).map(|lane| registers.get(slot, warp, lane)))
                    }
                    Deciding::Compact(slot) => {
                        values.extend((0..HALVES).map(|half| registers.get(slot, half, warp)))
                    }
                }
            }
        }
        LapEnd {
            body,
            entries,
            active: active.clone(),
            values,
        }
    }
}

//! A private object of every thread in a block.
//!
//! The threads' copies are interleaved scalar by scalar, as a GPU's local memory is. So when a warp uses one index,
//! its lanes touch one row.

use super::cells::{Cells, Scalars};
use super::stamps::{BEFORE_BLOCK, NEVER};
use crate::sim::blockwide::locate::Offsets;
use crate::sim::blockwide::threads::ThreadSet;
use crate::sim::blockwide::usage::AllocationUsage;
use crate::sim::state::registers::{CHUNK_LANES, chunk_lanes, each_lane};

pub struct PrivateCells {
    pub cells: Cells,
    /// The copies change over after `1 << unit_shift` bytes: as many as the largest scalar that may be accessed.
    unit_shift: u32,
    threads: usize,
}

impl PrivateCells {
    pub fn new(bytes: usize, threads: usize, usage: AllocationUsage) -> PrivateCells {
        let mut cells = Cells::new(usage.smallest_part);
        cells.reset(bytes.next_multiple_of(usage.largest_part.into()) * threads);
        PrivateCells {
            cells,
            unit_shift: usage.largest_part.ilog2(),
            threads,
        }
    }

    /// Turns offsets in each thread's own copy, moved on by `part`, into offsets in the cells.
    #[inline(always)]
    pub fn place(&self, own: &Offsets, part: u32, active: &ThreadSet, placed: &mut Offsets) {
        let within_unit = (1 << self.unit_shift) - 1;
        let threads = self.threads as u32;
        for (warp, _) in active.warps() {
            let first_thread = (warp * CHUNK_LANES) as u32;
            placed.0[warp] = each_lane(|lane| {
                let offset = own.0[warp][lane] + part;
                let thread = (first_thread + lane as u32).min(threads - 1);
                (offset & !within_unit) * threads
                    + (thread << self.unit_shift)
                    + (offset & within_unit)
            });
        }
    }

    /// Where the threads' copies of one scalar start, if they lie side by side and fill whole warps.
    #[inline(always)]
    pub fn row(&self, offset: usize, size: usize) -> Option<usize> {
        let is_row = size == 1 << self.unit_shift && self.threads.is_multiple_of(CHUNK_LANES);
        is_row.then_some(offset * self.threads)
    }

    #[inline(always)]
    pub fn define(&mut self, scalars: Scalars) {
        if !self.cells.are_all_defined() {
            self.cells.mark_written(scalars);
        }
    }

    pub fn undefine_all(&mut self) {
        self.cells.writers.fill(NEVER);
        self.cells.forget_what_is_defined();
    }

    /// Zeroes the active threads' copies.
    pub fn clear(&mut self, active: &ThreadSet, defines: bool) {
        let writer = if defines { BEFORE_BLOCK } else { NEVER };
        let cells = &mut self.cells;
        cells.forget_what_is_defined();
        if active.count() as usize == self.threads {
            cells.bytes.fill(0);
            cells.writers.fill(writer);
            return;
        }
        let unit = 1 << self.unit_shift;
        for row in (0..cells.bytes.len()).step_by(self.threads * unit) {
            for (warp, mask) in active.warps() {
                for lane in chunk_lanes(mask) {
                    let start = row + (warp * CHUNK_LANES + lane) * unit;
                    cells.bytes[start..][..unit].fill(0);
                    cells.writers[start >> cells.shift..][..unit >> cells.shift].fill(writer);
                }
            }
        }
    }
}

//! Bytes that a block may write, with the stamps of the last write and the reads of each cell.

use super::stamps::{Clock, NEVER, Stamp};
use crate::sim::blockwide::doubt::{Doubt, require};
use crate::sim::blockwide::locate::Offsets;
use crate::sim::blockwide::threads::ThreadSet;
use crate::sim::execution::interpreter::gather::{HALF_LANES, are_evenly_spaced, halves};
use crate::sim::state::registers::chunk_lanes;

pub struct Cells {
    pub bytes: Vec<u8>,
    pub writers: Vec<Stamp>,
    pub readers: Vec<Stamp>,
    /// A cell has `1 << shift` bytes: as many as the smallest scalar that may be accessed.
    pub shift: u32,
    /// Every cell before this one is known to be defined.
    defined_up_to: usize,
}

/// One scalar for each active thread.
#[derive(Clone, Copy)]
pub struct Scalars<'a> {
    pub offsets: &'a Offsets,
    pub active: &'a ThreadSet,
    pub size: usize,
}

impl Cells {
    /// With no bytes yet.
    pub fn new(cell_bytes: u8) -> Cells {
        Cells {
            bytes: Vec::new(),
            writers: Vec::new(),
            readers: Vec::new(),
            shift: cell_bytes.ilog2(),
            defined_up_to: 0,
        }
    }

    /// Makes it hold this many bytes, all 0 and undefined.
    pub fn reset(&mut self, bytes: usize) {
        self.bytes.clear();
        self.writers.clear();
        self.readers.clear();
        self.defined_up_to = 0;
        self.grow(bytes.div_ceil(1 << self.shift), NEVER);
    }

    /// Adds cells of zeros that nothing has read.
    #[inline(always)]
    pub fn grow(&mut self, cells: usize, writer: Stamp) {
        let count = self.writers.len() + cells;
        self.bytes.resize(count << self.shift, 0);
        self.writers.resize(count, writer);
        self.readers.resize(count, NEVER);
    }

    /// For when some cells have been made undefined again.
    pub fn forget_what_is_defined(&mut self) {
        self.defined_up_to = 0;
    }

    /// A cell stays defined, so over a block this looks at each only once.
    #[inline(always)]
    pub fn are_all_defined(&mut self) -> bool {
        let rest = &self.writers[self.defined_up_to..];
        self.defined_up_to += rest.iter().take_while(|&&writer| writer != NEVER).count();
        self.defined_up_to == self.writers.len()
    }

    #[inline(always)]
    pub fn check_defined(&mut self, scalars: Scalars) -> Result<(), Doubt> {
        if self.are_all_defined() {
            return Ok(());
        }
        self.visit(scalars, |_| |_, writer, _| *writer != NEVER)
    }

    #[inline(always)]
    pub fn stamp_reads(&mut self, scalars: Scalars, clock: &Clock) -> Result<(), Doubt> {
        self.visit(scalars, |warp| {
            let clock = clock.of_warp(warp);
            move |lane, writer, reader| clock.read(lane, *writer, reader)
        })
    }

    #[inline(always)]
    pub fn stamp_writes(&mut self, scalars: Scalars, clock: &Clock) -> Result<(), Doubt> {
        self.visit(scalars, |warp| {
            let clock = clock.of_warp(warp);
            move |lane, writer, reader| clock.write(lane, writer, *reader)
        })
    }

    #[inline(always)]
    pub fn stamp_updates(&mut self, scalars: Scalars, clock: &Clock) -> Result<(), Doubt> {
        self.visit(scalars, |warp| {
            let clock = clock.of_warp(warp);
            move |_, writer, reader| clock.update(writer, *reader)
        })
    }

    /// Gives a warp's rule the lane, the writer and the reader of each cell that it touches. All must be safe.
    #[inline(always)]
    pub fn visit<Rule: Fn(usize, &mut Stamp, &mut Stamp) -> bool>(
        &mut self,
        scalars: Scalars,
        rule_of_warp: impl Fn(usize) -> Rule,
    ) -> Result<(), Doubt> {
        const WHOLE_HALF: u32 = (1 << HALF_LANES) - 1;

        let cell_bytes = 1 << self.shift;
        let mut faults = 0;
        for (warp, mask) in scalars.active.warps() {
            let rule = rule_of_warp(warp);
            for (half, offsets) in halves(&scalars.offsets.0[warp]).iter().enumerate() {
                let first_lane = half * HALF_LANES;
                let mask = mask >> first_lane & WHOLE_HALF;
                let first_cell = offsets[0] as usize >> self.shift;
                if mask == WHOLE_HALF
                    && scalars.size == cell_bytes
                    && are_evenly_spaced(offsets, cell_bytes)
                    && let Some(writers) =
                        self.writers[first_cell..].first_chunk_mut::<HALF_LANES>()
                    && let Some(readers) =
                        self.readers[first_cell..].first_chunk_mut::<HALF_LANES>()
                {
                    // Working on copies tells the compiler that the two rows do not overlap.
                    let mut new_writers = *writers;
                    let mut new_readers = *readers;
                    for lane in 0..HALF_LANES {
                        let is_safe = rule(
                            first_lane + lane,
                            &mut new_writers[lane],
                            &mut new_readers[lane],
                        );
                        faults |= u32::from(!is_safe);
                    }
                    *writers = new_writers;
                    *readers = new_readers;
                    continue;
                }
                for part in 0..scalars.size >> self.shift {
                    for lane in chunk_lanes(mask) {
                        let cell = (offsets[lane % HALF_LANES] as usize >> self.shift) + part;
                        let is_safe = rule(
                            first_lane + lane,
                            &mut self.writers[cell],
                            &mut self.readers[cell],
                        );
                        faults |= u32::from(!is_safe);
                    }
                }
            }
        }
        require(faults == 0)
    }
}

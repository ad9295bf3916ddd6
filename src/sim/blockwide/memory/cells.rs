//! Bytes that a block may write, with the stamps of the last write and the reads of each cell.

use super::stamps::{ANY_THREAD, Clock, Hazards, NEVER, Stamp, harmful_unless};
use crate::sim::blockwide::doubt::{Doubt, require};
use crate::sim::blockwide::locate::Offsets;
use crate::sim::blockwide::threads::{PerWarp, ThreadSet};
use crate::sim::execution::interpreter::gather::{
    HALF_LANES, HALVES, HalfChunk, WHOLE_HALF, are_evenly_spaced, halves, ones_of_half,
};
use crate::sim::state::registers::{ChunkMask, LaneBits, chunk_lanes};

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

/// The word that the first lane of each half of each warp touches. It is 0 for a half with no active thread.
pub type FirstWords = [PerWarp<u32>; HALVES];

/// A row of neighbouring words for each half of each active warp, in cells of one word.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub first_words: &'a FirstWords,
    pub active: &'a ThreadSet,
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

    #[inline(always)]
    pub fn are_words(&self) -> bool {
        self.shift == size_of::<u32>().ilog2()
    }

    /// For when some cells have been made undefined again.
    pub fn forget_what_is_defined(&mut self) {
        self.defined_up_to = 0;
    }

    /// A cell stays defined, so over a block this looks at each only once.
    #[inline(always)]
    pub fn are_all_defined(&mut self) -> bool {
        let is_defined = |writer: &Stamp| *writer != NEVER;
        let mut rest = &self.writers[self.defined_up_to..];
        while let Some((row, later)) = rest.split_first_chunk::<HALF_LANES>()
            && row
                .iter()
                .fold(true, |all, writer| all & is_defined(writer))
        {
            rest = later;
        }
        if rest.len() < HALF_LANES && rest.iter().all(is_defined) {
            rest = &[];
        }
        self.defined_up_to = self.writers.len() - rest.len();
        self.defined_up_to == self.writers.len()
    }

    #[inline(always)]
    pub fn check_defined(&mut self, scalars: impl CellSet) -> Result<(), Doubt> {
        if self.are_all_defined() {
            return Ok(());
        }
        let is_defined = |_, writer: &mut Stamp, _: &mut Stamp| harmful_unless(*writer != NEVER);
        require(scalars.visit(self, |_| is_defined) == 0)
    }

    /// Notes that the cells have been written, where it cannot matter by whom.
    #[inline(always)]
    pub fn mark_written(&mut self, scalars: impl CellSet) {
        scalars.visit(self, |_| {
            |_, writer, _| {
                *writer = ANY_THREAD;
                0
            }
        });
    }

    #[inline(always)]
    pub fn stamp_reads(&mut self, scalars: impl CellSet, clock: &Clock) -> Result<(), Doubt> {
        let unusual = scalars.visit(self, |warp| {
            let clock = clock.of_warp(warp);
            move |lane, writer, reader| clock.touch_alone(lane, reader, *writer)
        });
        if unusual == 0 {
            return Ok(());
        }
        let hazards = scalars.visit(self, |warp| {
            let clock = clock.of_warp(warp);
            move |lane, writer, reader| clock.read(lane, *writer, reader)
        });
        require(hazards == 0)
    }

    #[inline(always)]
    pub fn stamp_writes(&mut self, scalars: impl CellSet, clock: &Clock) -> Hazards {
        let unusual = scalars.visit(self, |warp| {
            let clock = clock.of_warp(warp);
            move |lane, writer, reader| clock.touch_alone(lane, writer, *reader)
        });
        if unusual == 0 {
            return 0;
        }
        scalars.visit(self, |warp| {
            let clock = clock.of_warp(warp);
            move |lane, writer, reader| clock.write(lane, writer, *reader)
        })
    }

    #[inline(always)]
    pub fn stamp_updates(&mut self, scalars: impl CellSet, clock: &Clock) -> Result<(), Doubt> {
        let hazards = scalars.visit(self, |warp| {
            let clock = clock.of_warp(warp);
            move |_, writer, reader| clock.update(writer, *reader)
        });
        require(hazards == 0)
    }

    /// Tells whether every schedule gives each cell this block's atomics in the same order.
    #[inline(always)]
    pub fn stamp_turns(&mut self, scalars: impl CellSet, clock: &Clock) -> bool {
        let hazards = scalars.visit(self, |warp| {
            let clock = clock.of_warp(warp);
            move |_, writer, _| clock.take_turn(writer)
        });
        hazards == 0
    }
}

/// The cells that the threads of one access touch.
pub trait CellSet: Copy {
    /// Gives a warp's rule the lane, the writer and the reader of each cell that it touches.
    fn visit<Rule: Fn(usize, &mut Stamp, &mut Stamp) -> Hazards>(
        self,
        cells: &mut Cells,
        rule_of_warp: impl Fn(usize) -> Rule,
    ) -> Hazards;
}

impl CellSet for Scalars<'_> {
    #[inline(always)]
    fn visit<Rule: Fn(usize, &mut Stamp, &mut Stamp) -> Hazards>(
        self,
        cells: &mut Cells,
        rule_of_warp: impl Fn(usize) -> Rule,
    ) -> Hazards {
        let shift = cells.shift;
        let cell_bytes = 1 << shift;
        let writers = &mut cells.writers[..];
        let readers = &mut cells.readers[..writers.len()];
        let mut hazards = [0; HALF_LANES];
        let mut scattered_hazards = 0;
        for (warp, mask) in self.active.warps() {
            let rule = rule_of_warp(warp);
            for (half, offsets) in halves(&self.offsets.0[warp]).iter().enumerate() {
                let first_lane = half * HALF_LANES;
                let mask = mask >> first_lane & WHOLE_HALF;
                if mask == WHOLE_HALF
                    && self.size == cell_bytes
                    && are_evenly_spaced(offsets, cell_bytes)
                {
                    let first = offsets[0] as usize >> shift;
                    let stamps = [&mut writers[first..], &mut readers[first..]];
                    visit_row(stamps, first_lane, WHOLE_HALF, &rule, &mut hazards);
                    continue;
                }
                for part in 0..self.size >> shift {
                    for lane in chunk_lanes(mask) {
                        let cell = (offsets[lane % HALF_LANES] as usize >> shift) + part;
                        scattered_hazards |=
                            rule(first_lane + lane, &mut writers[cell], &mut readers[cell]);
                    }
                }
            }
        }
        hazards
            .iter()
            .fold(scattered_hazards, |all, more| all | more)
    }
}

impl CellSet for Rows<'_> {
    #[inline(always)]
    fn visit<Rule: Fn(usize, &mut Stamp, &mut Stamp) -> Hazards>(
        self,
        cells: &mut Cells,
        rule_of_warp: impl Fn(usize) -> Rule,
    ) -> Hazards {
        let writers = &mut cells.writers[..];
        let readers = &mut cells.readers[..writers.len()];
        let mut hazards = [0; HALF_LANES];
        for (warp, mask) in self.active.warps() {
            let rule = rule_of_warp(warp);
            for half in 0..HALVES {
                let first_lane = half * HALF_LANES;
                let mask = mask >> first_lane & WHOLE_HALF;
                if mask != 0 {
                    let first = self.first_words[half][warp] as usize;
                    let stamps = [&mut writers[first..], &mut readers[first..]];
                    visit_row(stamps, first_lane, mask, &rule, &mut hazards);
                }
            }
        }
        hazards.iter().fold(0, |all, more| all | more)
    }
}

/// Applies a rule to the first cells, one for each lane of a half, and adds to each lane's `hazards`.
#[inline(always)]
fn visit_row(
    [writers, readers]: [&mut [Stamp]; 2],
    first_lane: usize,
    mask: ChunkMask,
    rule: &impl Fn(usize, &mut Stamp, &mut Stamp) -> Hazards,
    hazards: &mut HalfChunk<Hazards>,
) {
    let writers = writers.first_chunk_mut::<HALF_LANES>().expect("in bounds");
    let readers = readers.first_chunk_mut::<HALF_LANES>().expect("in bounds");
    // Working on copies tells the compiler that the two rows do not overlap.
    let mut new_writers = *writers;
    let mut new_readers = *readers;
    let active = ones_of_half(mask);
    for (lane, hazards) in hazards.iter_mut().enumerate() {
        let mut writer = new_writers[lane];
        let mut reader = new_readers[lane];
        let is_active = active[lane];
        *hazards |= rule(first_lane + lane, &mut writer, &mut reader) & is_active;
        new_writers[lane] = u32::blend(is_active, writer, new_writers[lane]);
        new_readers[lane] = u32::blend(is_active, reader, new_readers[lane]);
    }
    *writers = new_writers;
    *readers = new_readers;
}

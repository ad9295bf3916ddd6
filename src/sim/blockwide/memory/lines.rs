//! One block's copy of the lines that it touches in a buffer which the launch writes.

use super::cells::{Cells, FirstWords, Rows};
use super::pages::{LINE_CELLS, LineUse, PagedBuffer};
use super::stamps::{BEFORE_BLOCK, NEVER, Stamp};
use crate::gpu::ByteSet;
use crate::lang::scalar::Value;
use crate::sim::blockwide::doubt::Doubt;
use crate::sim::blockwide::locate::Offsets;
use crate::sim::blockwide::threads::ThreadSet;
use crate::sim::execution::interpreter::gather::{
    HALF_LANES, WHOLE_HALF, each_half_lane, halves, halves_mut,
};
use crate::sim::state::registers::{ChunkMask, chunk_lanes, each_lane, nonzero_lanes};

pub struct LineCache<'a, 'memory> {
    pub buffer: &'a PagedBuffer<'memory>,
    /// The copies, one after the other.
    pub cells: Cells,
    /// Which line each is a copy of.
    lines: Vec<u32>,
    /// For each line of the buffer, the number of its copy counted from 1, or 0. Memory that stays 0 costs nothing.
    copies: Vec<u32>,
    pub has_undefined_cells: bool,
}

impl<'a, 'memory> LineCache<'a, 'memory> {
    pub fn new(buffer: &'a PagedBuffer<'memory>) -> Self {
        LineCache {
            buffer,
            cells: Cells::new(buffer.cell_bytes),
            lines: Vec::new(),
            copies: vec![0; buffer.length.div_ceil(buffer.line_bytes())],
            has_undefined_cells: false,
        }
    }

    #[inline]
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// Turns offsets in the buffer, moved on by `part`, into offsets in the cells.
    #[inline(always)]
    pub fn place(
        &mut self,
        offsets: &Offsets,
        part: u32,
        active: &ThreadSet,
        placed: &mut Offsets,
    ) {
        let line_shift = self.buffer.line_bytes().ilog2();
        for (warp, _) in active.warps() {
            let offsets = each_lane(|lane| offsets.0[warp][lane] + part);
            for (half, placed) in halves_mut(&mut placed.0[warp]).iter_mut().enumerate() {
                let offsets = &halves(&offsets)[half];
                let differences = offsets
                    .iter()
                    .fold(0, |all, offset| all | offset ^ offsets[0]);
                if differences >> line_shift == 0 {
                    let distance = self.distance(offsets[0] >> line_shift, line_shift);
                    *placed = each_half_lane(|lane| offsets[lane].wrapping_add(distance));
                    continue;
                }
                for (lane, &offset) in offsets.iter().enumerate() {
                    placed[lane] =
                        offset.wrapping_add(self.distance(offset >> line_shift, line_shift));
                }
            }
        }
    }

    /// Turns words of the buffer into words of the cells. Tells whether it could, which needs each row to be in one line.
    #[inline(always)]
    pub fn place_rows(&mut self, rows: Rows, placed: &mut FirstWords) -> bool {
        let line_shift = LINE_CELLS.ilog2();
        for (warp, mask) in rows.active.warps() {
            for (half, placed) in placed.iter_mut().enumerate() {
                let word = rows.first_words[half][warp];
                if word as usize % LINE_CELLS > LINE_CELLS - HALF_LANES {
                    return false;
                }
                placed[warp] = 0;
                if mask >> (half * HALF_LANES) & WHOLE_HALF != 0 {
                    placed[warp] = word.wrapping_add(self.distance(word >> line_shift, line_shift));
                }
            }
        }
        true
    }

    /// What to add to an offset in a line to find its copy.
    #[inline(always)]
    fn distance(&mut self, line: u32, line_shift: u32) -> u32 {
        if self.copies[line as usize] == 0 {
            self.fetch(line);
        }
        (self.copies[line as usize] - 1).wrapping_sub(line) << line_shift
    }

    #[inline(never)]
    fn fetch(&mut self, line: u32) {
        let buffer = self.buffer;
        let start = self.lines.len() * buffer.line_bytes();
        let source = line as usize * buffer.line_bytes();
        // The cells of earlier blocks serve again.
        if start == self.cells.bytes.len() {
            self.cells.grow(LINE_CELLS, BEFORE_BLOCK);
        }
        self.cells.writers.as_chunks_mut().0[self.lines.len()] = [BEFORE_BLOCK; LINE_CELLS];
        self.cells.readers.as_chunks_mut().0[self.lines.len()] = [NEVER; LINE_CELLS];
        let copy = &mut self.cells.bytes[start..][..buffer.line_bytes()];
        if let Some(reduction) = buffer.reduction {
            let identity = Value::identity(reduction.op, reduction.scalar).bits;
            for cell in copy.chunks_mut(buffer.cell_bytes.into()) {
                reduction.scalar.write(identity, cell);
            }
        } else if buffer.is_loaded {
            buffer.read_line(line as usize, copy);
        }
        if buffer.is_loaded || buffer.reduction.is_some() {
            self.mark_undefined(source, start);
        }
        self.lines.push(line);
        self.copies[line as usize] = self.lines.len() as u32;
    }

    /// The line is at the offset `source` in the buffer, and its copy at `start` in the cells.
    fn mark_undefined(&mut self, source: usize, start: usize) {
        let end = self.buffer.length.min(source + self.buffer.line_bytes());
        let shift = self.cells.shift;
        for undefined in self.buffer.undefined {
            for run in undefined.runs_in(source as u64..end as u64) {
                let first = run.start as usize - source + start;
                let last = run.end as usize - 1 - source + start;
                self.cells.writers[first >> shift..=last >> shift].fill(NEVER);
                self.cells.forget_what_is_defined();
                self.has_undefined_cells = true;
            }
        }
    }

    /// Whether its cells are words that loads and stores may use.
    #[inline(always)]
    pub fn holds_plain_words(&self) -> bool {
        self.cells.are_words() && self.buffer.reduction.is_none()
    }

    /// Whether the copies hold the parts of a sum that can be made in any order, so that many blocks may share them.
    pub fn outlives_blocks(&self) -> bool {
        let reduction = self.buffer.reduction;
        reduction.is_some_and(|reduction| !reduction.scalar.is_float())
    }

    /// The start of the lowest cell that the block has written, of those that have a byte in `marked`.
    pub fn first_written_among(&self, marked: &ByteSet) -> Option<u64> {
        let (writers, _) = self.cells.writers.as_chunks::<LINE_CELLS>();
        let cell_bytes = u64::from(self.buffer.cell_bytes);
        let first_in_line = |(&line, writers)| {
            let first_cell = u64::from(line) * LINE_CELLS as u64;
            let cells = chunk_lanes(written_cells(writers));
            let mut starts = cells.map(|cell| (first_cell + cell as u64) * cell_bytes);
            starts.find(|&start| marked.first_in(start..start + cell_bytes).is_some())
        };
        self.lines
            .iter()
            .zip(writers)
            .filter_map(first_in_line)
            .min()
    }

    /// Hands what the block has done to the buffer, and forgets it. Tells whether another had stored some of the same.
    #[inline(always)]
    pub fn commit(&mut self) -> Result<bool, Doubt> {
        let (writers, _) = self.cells.writers.as_chunks::<LINE_CELLS>();
        let (readers, _) = self.cells.readers.as_chunks::<LINE_CELLS>();
        let line_bytes = self.buffer.line_bytes();
        let uses = self.lines.iter().enumerate().map(
            #[inline(always)]
            |(index, &line)| LineUse {
                line: line as usize,
                read: nonzero_lanes(&readers[index]),
                written: written_cells(&writers[index]),
                bytes: &self.cells.bytes[index * line_bytes..][..line_bytes],
            },
        );
        let has_repeated_stores = self.buffer.commit(uses)?;
        for &line in &self.lines {
            self.copies[line as usize] = 0;
        }
        self.lines.clear();
        self.has_undefined_cells = false;
        Ok(has_repeated_stores)
    }
}

#[inline(always)]
fn written_cells(writers: &[Stamp; LINE_CELLS]) -> ChunkMask {
    nonzero_lanes(&each_lane(|cell| writers[cell] & !BEFORE_BLOCK))
}

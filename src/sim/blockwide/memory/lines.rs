//! One block's copy of the lines that it touches in a buffer which the launch writes.

use rustc_hash::FxHashMap;

use super::cells::Cells;
use super::pages::{LINE_CELLS, LineUse, PagedBuffer};
use super::stamps::{BEFORE_BLOCK, NEVER};
use crate::lang::scalar::Value;
use crate::sim::blockwide::doubt::Doubt;
use crate::sim::blockwide::locate::Offsets;
use crate::sim::blockwide::threads::ThreadSet;
use crate::sim::execution::interpreter::gather::{halves, halves_mut};
use crate::sim::state::registers::{each_lane, nonzero_lanes};

pub struct LineCache<'a, 'memory> {
    pub buffer: &'a PagedBuffer<'memory>,
    /// The copies, one after the other.
    pub cells: Cells,
    /// Which line each is a copy of.
    lines: Vec<u32>,
    /// For each line, what to add to an offset in it to find the copy.
    distances: FxHashMap<u32, u32>,
    /// The entry that was used last, which is nearly always the next one wanted.
    latest: Option<(u32, u32)>,
    pub has_undefined_cells: bool,
}

impl<'a, 'memory> LineCache<'a, 'memory> {
    pub fn new(buffer: &'a PagedBuffer<'memory>) -> Self {
        LineCache {
            buffer,
            cells: Cells::new(buffer.cell_bytes),
            lines: Vec::new(),
            distances: FxHashMap::default(),
            latest: None,
            has_undefined_cells: false,
        }
    }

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
            for (half, placed) in halves(&offsets).iter().zip(halves_mut(&mut placed.0[warp])) {
                let differences = half.iter().fold(0, |all, offset| all | offset ^ half[0]);
                if differences >> line_shift == 0 {
                    let distance = self.distance(half[0] >> line_shift);
                    *placed = half.map(|offset| offset.wrapping_add(distance));
                    continue;
                }
                for (placed, offset) in placed.iter_mut().zip(half) {
                    *placed = offset.wrapping_add(self.distance(offset >> line_shift));
                }
            }
        }
    }

    #[inline(always)]
    fn distance(&mut self, line: u32) -> u32 {
        if let Some((latest, distance)) = self.latest
            && latest == line
        {
            return distance;
        }
        let distance = match self.distances.get(&line) {
            Some(&distance) => distance,
            None => self.fetch(line),
        };
        self.latest = Some((line, distance));
        distance
    }

    #[inline(never)]
    fn fetch(&mut self, line: u32) -> u32 {
        let buffer = self.buffer;
        let start = self.cells.bytes.len();
        let source = line as usize * buffer.line_bytes();
        self.cells.grow(LINE_CELLS, BEFORE_BLOCK);
        let copy = &mut self.cells.bytes[start..];
        if let Some(reduction) = buffer.reduction {
            let identity = Value::identity(reduction.op, reduction.scalar).bits;
            if identity != 0 {
                for cell in copy.chunks_mut(buffer.cell_bytes.into()) {
                    reduction.scalar.write(identity, cell);
                }
            }
        } else if buffer.is_loaded {
            buffer.read_line(line as usize, copy);
        }
        if buffer.is_loaded || buffer.reduction.is_some() {
            self.mark_undefined(source, start);
        }
        let distance = start.wrapping_sub(source) as u32;
        self.lines.push(line);
        self.distances.insert(line, distance);
        distance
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
                self.has_undefined_cells = true;
            }
        }
    }

    /// Hands what the block has done to the buffer, and forgets it.
    #[inline(always)]
    pub fn commit(&mut self) -> Result<(), Doubt> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let (writers, _) = self.cells.writers.as_chunks::<LINE_CELLS>();
        let (readers, _) = self.cells.readers.as_chunks::<LINE_CELLS>();
        let line_bytes = self.buffer.line_bytes();
        let uses = self.lines.iter().enumerate().map(
            #[inline(always)]
            |(index, &line)| LineUse {
                line: line as usize,
                read: nonzero_lanes(&readers[index]),
                written: nonzero_lanes(&each_lane(|cell| writers[index][cell] & !BEFORE_BLOCK)),
                bytes: &self.cells.bytes[index * line_bytes..][..line_bytes],
            },
        );
        self.buffer.commit(uses)?;
        self.cells.reset(0);
        self.lines.clear();
        self.distances.clear();
        self.latest = None;
        self.has_undefined_cells = false;
        Ok(())
    }
}

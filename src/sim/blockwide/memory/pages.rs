//! A buffer that the blocks on all cores write, in pages that are locked one at a time.
//!
//! A page remembers which of its cells blocks have read and written, in two bits for each. If one block has written
//! a cell and another has touched it, they race. It also keeps what it held before the launch.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::gpu::ByteSet;
use crate::lang::scalar;
use crate::sim::blockwide::doubt::{Doubt, require};
use crate::sim::blockwide::usage::{AllocationUsage, Reduction};
use crate::sim::memory::global::try_copy;
use crate::sim::state::registers::{CHUNK_LANES, ChunkMask, WHOLE_CHUNK, chunk_lanes};

/// A block copies a buffer in lines of this many cells, so that a set of them is one mask.
pub const LINE_CELLS: usize = CHUNK_LANES;
const PAGE_LINES: usize = 64;

pub struct PagedBuffer<'a> {
    pages: Vec<Mutex<Page<'a>>>,
    pub cell_bytes: u8,
    /// A block needs what a line held before it.
    pub is_loaded: bool,
    /// See [`AllocationUsage::may_repeat_stores`].
    may_repeat_stores: bool,
    /// If there is one, only atomics may touch the buffer. Each block then works out its own part of the result.
    pub reduction: Option<Reduction>,
    pub undefined: &'a [&'a ByteSet],
    pub length: usize,
}

pub struct Page<'a> {
    bytes: &'a mut [u8],
    /// It takes no room until a block has touched the page.
    history: Option<Box<History>>,
}

struct History {
    read: [ChunkMask; PAGE_LINES],
    written: [ChunkMask; PAGE_LINES],
    original: Original,
}

enum Original {
    Unchanged,
    Zeros,
    Bytes(Box<[u8]>),
}

/// What one block did to one line.
#[derive(Clone, Copy)]
pub struct LineUse<'a> {
    pub line: usize,
    pub read: ChunkMask,
    pub written: ChunkMask,
    pub bytes: &'a [u8],
}

impl<'a> PagedBuffer<'a> {
    pub fn new(bytes: &'a mut [u8], usage: AllocationUsage, undefined: &'a [&'a ByteSet]) -> Self {
        let cell_bytes = match usage.reduction {
            Some(reduction) => reduction.scalar.size() as u8,
            None => usage.smallest_part,
        };
        let length = bytes.len();
        let pages = bytes.chunks_mut(PAGE_LINES * LINE_CELLS * usize::from(cell_bytes));
        PagedBuffer {
            pages: pages
                .map(|bytes| {
                    Mutex::new(Page {
                        bytes,
                        history: None,
                    })
                })
                .collect(),
            cell_bytes,
            is_loaded: usage.is_loaded,
            may_repeat_stores: usage.may_repeat_stores,
            reduction: usage.reduction,
            undefined,
            length,
        }
    }

    #[inline(always)]
    pub fn line_bytes(&self) -> usize {
        LINE_CELLS * usize::from(self.cell_bytes)
    }

    #[inline(always)]
    fn lock(&self, line: usize) -> MutexGuard<'_, Page<'a>> {
        let page = &self.pages[line / PAGE_LINES];
        page.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The buffer's last line may fill only a part of `copy`.
    #[inline]
    pub fn read_line(&self, line: usize, copy: &mut [u8]) {
        let page = self.lock(line);
        let rest = &page.bytes[line % PAGE_LINES * copy.len()..];
        let length = rest.len().min(copy.len());
        copy[..length].copy_from_slice(&rest[..length]);
    }

    /// Takes in what one block did, unless that races with what another has done. Tells whether both have stored
    /// the same value somewhere.
    #[inline(always)]
    pub fn commit<'u>(&self, mut uses: impl Iterator<Item = LineUse<'u>>) -> Result<bool, Doubt> {
        let mut has_repeated_stores = false;
        let mut next = uses.next();
        while let Some(first) = next {
            let mut page = self.lock(first.line);
            let number = first.line / PAGE_LINES;
            while let Some(line_use) = next.filter(|next| next.line / PAGE_LINES == number) {
                has_repeated_stores |= page.commit(line_use, self.reduction)?;
                next = uses.next();
            }
        }
        require(!has_repeated_stores || self.may_repeat_stores)?;
        Ok(has_repeated_stores)
    }

    /// Puts back what the buffer held before the launch.
    pub fn undo(self) {
        for page in self.into_pages() {
            match page.history.map(|history| history.original) {
                None | Some(Original::Unchanged) => {}
                Some(Original::Zeros) => page.bytes.fill(0),
                Some(Original::Bytes(bytes)) => page.bytes.copy_from_slice(&bytes),
            }
        }
    }

    /// A copy of each page that blocks have changed, with its offset. `None` if there is no room.
    pub fn changed_pages(&self) -> Option<Vec<(usize, Box<[u8]>)>> {
        let mut changed = Vec::new();
        for first_line in self.first_lines() {
            let page = self.lock(first_line);
            if page.is_changed() {
                changed.push((first_line * self.line_bytes(), try_copy(page.bytes)?));
            }
        }
        Some(changed)
    }

    /// The runs of bytes that blocks have written, in order.
    pub fn written_runs(&self) -> Vec<Range<u64>> {
        self.runs(|history| history.written)
    }

    pub fn read_runs(&self) -> Vec<Range<u64>> {
        self.runs(|history| history.read)
    }

    fn runs(&self, masks_of: impl Fn(&History) -> [ChunkMask; PAGE_LINES]) -> Vec<Range<u64>> {
        let cell_bytes = u64::from(self.cell_bytes);
        let mut runs: Vec<Range<u64>> = Vec::new();
        let mut add = |first_cell: usize, cells: usize| {
            let start = first_cell as u64 * cell_bytes;
            let end = start + cells as u64 * cell_bytes;
            match runs.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => runs.push(start..end),
            }
        };
        for first_line in self.first_lines() {
            let page = self.lock(first_line);
            let masks = page.history.iter().flat_map(|history| masks_of(history));
            for (line, cells) in (first_line..).zip(masks) {
                if cells == WHOLE_CHUNK {
                    add(line * LINE_CELLS, LINE_CELLS);
                    continue;
                }
                for cell in chunk_lanes(cells) {
                    add(line * LINE_CELLS + cell, 1);
                }
            }
        }
        runs
    }

    /// The line with which each page starts.
    fn first_lines(&self) -> impl Iterator<Item = usize> {
        (0..self.pages.len()).map(|page| page * PAGE_LINES)
    }

    fn into_pages(self) -> impl Iterator<Item = Page<'a>> {
        let pages = self.pages.into_iter();
        pages.map(|page| page.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Page<'_> {
    fn is_changed(&self) -> bool {
        let history = self.history.as_ref();
        history.is_some_and(|history| !matches!(history.original, Original::Unchanged))
    }

    /// Like [`PagedBuffer::commit`], for one line.
    #[inline(always)]
    fn commit(&mut self, line_use: LineUse, reduction: Option<Reduction>) -> Result<bool, Doubt> {
        let LineUse {
            read,
            written,
            bytes,
            ..
        } = line_use;
        let line = line_use.line % PAGE_LINES;
        let history = self.history.get_or_insert_with(History::new);
        require(history.written[line] & read | history.read[line] & written == 0)?;
        let repeated = history.written[line] & written;
        history.read[line] |= read;
        history.written[line] |= written;
        if written == 0 {
            return Ok(false);
        }
        if matches!(history.original, Original::Unchanged) {
            history.original = Original::of(self.bytes)?;
        }

        let target = &mut self.bytes[line * bytes.len()..];
        if let Some(reduction) = reduction {
            combine_cells(target, line_use, reduction);
            return Ok(false);
        }
        let cell_bytes = bytes.len() / LINE_CELLS;
        for start in chunk_lanes(repeated).map(|cell| cell * cell_bytes) {
            require(target[start..][..cell_bytes] == bytes[start..][..cell_bytes])?;
        }
        // Each run of cells is one copy.
        let mut rest = written;
        while rest != 0 {
            let first = rest.trailing_zeros();
            let end = first + (rest >> first).trailing_ones();
            let run = first as usize * cell_bytes..end as usize * cell_bytes;
            target[run.clone()].copy_from_slice(&bytes[run]);
            rest &= WHOLE_CHUNK.unbounded_shl(end);
        }
        Ok(repeated != 0)
    }
}

/// Adds a block's part of a reduction to the line at the start of `target`.
fn combine_cells(target: &mut [u8], line_use: LineUse, Reduction { op, scalar, .. }: Reduction) {
    // Floats are added later, one by one, since their order matters.
    if scalar.is_float() {
        return;
    }
    for start in chunk_lanes(line_use.written).map(|cell| cell * scalar.size() as usize) {
        let cell = &mut target[start..];
        let part = scalar.read(&line_use.bytes[start..]);
        scalar.write(scalar::binary(op, scalar, scalar.read(cell), part), cell);
    }
}

impl History {
    #[cold]
    fn new() -> Box<History> {
        Box::new(History {
            read: [0; PAGE_LINES],
            written: [0; PAGE_LINES],
            original: Original::Unchanged,
        })
    }
}

impl Original {
    #[inline(never)]
    fn of(bytes: &mut [u8]) -> Result<Original, Doubt> {
        const SYSTEM_PAGE_BYTES: usize = 4096;

        // Fresh memory that is first read and then written costs two page faults, so it is first written.
        for byte in bytes.iter_mut().step_by(SYSTEM_PAGE_BYTES) {
            *byte |= std::hint::black_box(0);
        }
        if bytes.iter().fold(0, |all, byte| all | byte) == 0 {
            return Ok(Original::Zeros);
        }
        let copy = try_copy(bytes).ok_or(Doubt::Unsupported)?;
        Ok(Original::Bytes(copy))
    }
}

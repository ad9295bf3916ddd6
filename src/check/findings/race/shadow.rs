//! Shadow memory: remembers, for each cell of memory, two of its reads, two of its writes and two of its atomics.
//!
//! One of each pair is the latest. The other is, of those not known to come before it, the one whose thread is
//! farthest away. So whichever thread comes next finds another thread's access among the two, if there was one. Where
//! something finer than a barrier might order just those two reads, the other reads are kept as well.

use std::collections::TryReserveError;
use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;

use super::clock::{Epoch, Time};
use crate::arch::MAX_BLOCK_THREADS;
use crate::trace::AccessKind;

/// One access in 64 bits. From the top: its block, time and thread, and which of the kernel's accesses it was.
pub type ShadowWord = u64;

pub const NO_ACCESS: ShadowWord = 0;

const THREAD_BITS: u32 = MAX_BLOCK_THREADS.ilog2();
/// Blocks past this many are not checked, which leaves room for the time.
const MAX_BLOCKS: u64 = 1 << 26;

/// Shadow memory is made in pages of this many cells, as they are touched.
const PAGE_CELLS: usize = 256;

/// Where the fields of a [`ShadowWord`] start. They are as wide as one launch needs.
#[derive(Clone, Copy)]
pub struct WordLayout {
    thread_shift: u32,
    time_shift: u32,
    block_shift: u32,
}

impl WordLayout {
    /// For a kernel with this many loads, stores and atomics, in a grid of this many blocks.
    pub fn new(accesses: usize, blocks: u64) -> WordLayout {
        let thread_shift = accesses.next_power_of_two().ilog2();
        let time_shift = thread_shift + THREAD_BITS;
        let block_bits = blocks.min(MAX_BLOCKS).next_power_of_two().ilog2().max(1);
        WordLayout {
            thread_shift,
            time_shift,
            block_shift: (ShadowWord::BITS - block_bits).min(time_shift + Time::BITS),
        }
    }

    /// Whether a word has room for this block and time.
    #[inline(always)]
    pub fn has_room_for(self, block: u64, time: Time) -> bool {
        let block_bits = ShadowWord::BITS - self.block_shift;
        let time_bits = self.block_shift - self.time_shift;
        block >> block_bits == 0 && u64::from(time) >> time_bits == 0
    }

    /// `access` numbers the instruction among the kernel's accesses.
    #[inline(always)]
    pub fn pack(self, epoch: Epoch, access: usize) -> ShadowWord {
        epoch.block << self.block_shift
            | u64::from(epoch.time) << self.time_shift
            | u64::from(epoch.thread) << self.thread_shift
            | access as u64
    }

    /// What [`WordLayout::pack`] was given, or `None` for [`NO_ACCESS`].
    pub fn unpack(self, word: ShadowWord) -> Option<(Epoch, usize)> {
        if word == NO_ACCESS {
            return None;
        }
        let field = |bits: Range<u32>| (word & ((1 << bits.end) - 1)) >> bits.start;
        let epoch = Epoch {
            block: word >> self.block_shift,
            time: field(self.time_shift..self.block_shift) as Time,
            thread: field(self.thread_shift..self.time_shift) as u32,
        };
        Some((epoch, field(0..self.thread_shift) as usize))
    }

    /// What is added to a word to make it the next thread's.
    #[inline(always)]
    pub fn thread_step(self) -> u64 {
        1 << self.thread_shift
    }

    /// The filter for a block whose last barrier opened at `last_barrier`.
    #[inline(always)]
    pub fn filter(self, block: u64, last_barrier: Time) -> WordFilter {
        let block_field = u64::MAX << self.block_shift;
        let thread_field = ((1 << THREAD_BITS) - 1) << self.thread_shift;
        WordFilter {
            block_start: block << self.block_shift,
            words_before_barrier: u64::from(last_barrier) << self.time_shift,
            block_and_thread: block_field | thread_field,
            block_field,
        }
    }
}

/// The fast path: it tells without unpacking a word that its access cannot race, which is true of nearly all.
#[derive(Clone, Copy)]
pub struct WordFilter {
    /// The least word of this block. Those from before its last barrier are the next `words_before_barrier`.
    block_start: u64,
    words_before_barrier: u64,
    /// The bits that tell one thread from another.
    block_and_thread: u64,
    block_field: u64,
}

impl WordFilter {
    #[inline(always)]
    pub fn is_of_this_block(self, word: ShadowWord) -> bool {
        word & self.block_field == self.block_start
    }

    /// 0 if `earlier` is no access, is from before the last barrier, or is by the same thread as `own`.
    /// Otherwise it is greater for a thread in another warp than in the same one, and greatest for another block.
    #[inline(always)]
    fn distance(self, earlier: ShadowWord, own: ShadowWord) -> u64 {
        let is_before_barrier = earlier.wrapping_sub(self.block_start) < self.words_before_barrier;
        // Both tests are always made, since a branch between them would be hard to predict.
        if (earlier == NO_ACCESS) | is_before_barrier {
            0
        } else {
            (earlier ^ own) & self.block_and_thread
        }
    }
}

/// One of the two accesses of a kind that a cell remembers.
#[derive(Clone, Copy)]
pub enum Remembered {
    Latest,
    Farthest,
}

/// A word for each cell. A page that has never been written takes no room.
#[derive(Clone, Default)]
struct PagedWords(Vec<Option<Box<[ShadowWord]>>>);

impl PagedWords {
    #[inline(always)]
    fn get(&self, cell: usize) -> ShadowWord {
        match self.0.get(cell / PAGE_CELLS) {
            Some(Some(page)) => page[cell % PAGE_CELLS],
            _ => NO_ACCESS,
        }
    }

    #[inline(always)]
    fn get_mut(&mut self, cell: usize) -> Result<&mut ShadowWord, TryReserveError> {
        let index = cell / PAGE_CELLS;
        if !matches!(self.0.get(index), Some(Some(_))) {
            self.add_page(index)?;
        }
        let page = self.0[index].get_or_insert_default();
        Ok(&mut page[cell % PAGE_CELLS])
    }

    #[cold]
    fn add_page(&mut self, index: usize) -> Result<(), TryReserveError> {
        if index >= self.0.len() {
            self.0.try_reserve(index + 1 - self.0.len())?;
            self.0.resize(index + 1, None);
        }
        let mut page = Vec::new();
        page.try_reserve_exact(PAGE_CELLS)?;
        page.resize(PAGE_CELLS, NO_ACCESS);
        self.0[index] = Some(page.into());
        Ok(())
    }

    /// Cuts each cell into `parts`, which all have its word.
    fn split(&self, parts: usize) -> Result<PagedWords, TryReserveError> {
        let mut split = PagedWords::default();
        for (index, page) in self.0.iter().enumerate() {
            for (cell, &word) in (index * PAGE_CELLS..).zip(page.iter().flatten()) {
                for part in 0..parts {
                    *split.get_mut(cell * parts + part)? = word;
                }
            }
        }
        Ok(split)
    }

    fn clear(&mut self) {
        for page in self.0.iter_mut().flatten() {
            page.fill(NO_ACCESS);
        }
    }
}

/// The accesses of one kind to each cell of an allocation.
///
/// The lists are kept apart, so that memory which only one thread touches pays only for the first.
#[derive(Clone, Default)]
pub struct AccessHistory {
    latest: PagedWords,
    farthest: PagedWords,
    /// By cell: those that were neither, but that the detector has asked to keep.
    others: FxHashMap<usize, Vec<ShadowWord>>,
}

impl AccessHistory {
    /// Whether the allocation has had no access of this kind.
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        self.latest.0.is_empty()
    }

    /// Gives the access that the cell has had to forget, if that could still race with another.
    #[inline(always)]
    pub fn record(
        &mut self,
        cell: usize,
        own: ShadowWord,
        filter: WordFilter,
    ) -> Result<Option<ShadowWord>, TryReserveError> {
        let mut forgotten = std::mem::replace(self.latest.get_mut(cell)?, own);
        let distance = filter.distance(forgotten, own);
        if distance == 0 {
            return Ok(None);
        }
        if distance >= filter.distance(self.farthest.get(cell), own) {
            std::mem::swap(self.farthest.get_mut(cell)?, &mut forgotten);
        }
        Ok((filter.distance(forgotten, own) > 0).then_some(forgotten))
    }

    /// Keeps an access that [`AccessHistory::record`] has forgotten. Of each thread's, only the latest matters.
    pub fn keep(
        &mut self,
        cell: usize,
        word: ShadowWord,
        filter: WordFilter,
    ) -> Result<(), TryReserveError> {
        self.others.try_reserve(1)?;
        let words = self.others.entry(cell).or_default();
        // Tidying only when the list is about to grow takes a constant time for each access.
        if words.len() == words.capacity() {
            words.retain(|&other| filter.distance(other, word) > 0);
            words.sort_unstable_by_key(|&other| (other & filter.block_and_thread, !other));
            words.dedup_by_key(|other| *other & filter.block_and_thread);
            words.try_reserve(words.len() + 1)?;
        }
        words.push(word);
        Ok(())
    }

    /// Whether the cell remembers an access that `filter` cannot rule out as a race with `own`.
    #[inline(always)]
    pub fn may_race(&self, cell: usize, own: ShadowWord, filter: WordFilter) -> bool {
        filter.distance(self.latest.get(cell), own) > 0
            || filter.distance(self.farthest.get(cell), own) > 0
            || (!self.others.is_empty() && self.others.contains_key(&cell))
    }

    pub fn word(&self, cell: usize, which: Remembered) -> ShadowWord {
        match which {
            Remembered::Latest => self.latest.get(cell),
            Remembered::Farthest => self.farthest.get(cell),
        }
    }

    /// The cell must remember such an access.
    pub fn forget(&mut self, cell: usize, which: Remembered) {
        let words = match which {
            Remembered::Latest => &mut self.latest,
            Remembered::Farthest => &mut self.farthest,
        };
        if let Ok(word) = words.get_mut(cell) {
            *word = NO_ACCESS;
        }
    }

    /// The accesses that have been [kept](AccessHistory::keep) for a cell. With `forgets`, it keeps them no longer.
    pub fn others(&mut self, cell: usize, forgets: bool) -> Vec<ShadowWord> {
        let words = if forgets {
            self.others.remove(&cell)
        } else {
            self.others.get(&cell).cloned()
        };
        words.unwrap_or_default()
    }

    /// Cuts each cell into `parts`, which all remember what it did.
    fn split_cells(&mut self, parts: usize) -> Result<(), TryReserveError> {
        self.latest = self.latest.split(parts)?;
        self.farthest = self.farthest.split(parts)?;
        for (cell, words) in std::mem::take(&mut self.others) {
            for part in 0..parts {
                self.others.insert(cell * parts + part, words.clone());
            }
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.latest.clear();
        self.farthest.clear();
        self.others.clear();
    }
}

/// The shadow of one allocation.
#[derive(Clone, Default)]
pub struct ShadowMemory {
    /// By [`AccessKind`].
    histories: [AccessHistory; 3],
    /// A cell has `1 << cell_shift` bytes: as many as the least aligned access so far.
    cell_shift: u32,
}

impl ShadowMemory {
    /// Makes ready to record accesses of this alignment.
    #[inline]
    pub fn prepare(&mut self, alignment: u8) -> Result<(), TryReserveError> {
        let shift = alignment.ilog2();
        if self.histories.iter().all(AccessHistory::is_unused) {
            self.cell_shift = shift;
        } else if shift < self.cell_shift {
            for history in &mut self.histories {
                history.split_cells(1 << (self.cell_shift - shift))?;
            }
            self.cell_shift = shift;
        }
        Ok(())
    }

    /// Shifting an offset right by this gives its cell.
    #[inline(always)]
    pub fn cell_shift(&self) -> u32 {
        self.cell_shift
    }

    /// Forgets every access, but keeps the room for them.
    pub fn clear(&mut self) {
        for history in &mut self.histories {
            history.clear();
        }
    }
}

impl Index<AccessKind> for ShadowMemory {
    type Output = AccessHistory;

    #[inline(always)]
    fn index(&self, kind: AccessKind) -> &AccessHistory {
        &self.histories[kind as usize]
    }
}

impl IndexMut<AccessKind> for ShadowMemory {
    #[inline(always)]
    fn index_mut(&mut self, kind: AccessKind) -> &mut AccessHistory {
        &mut self.histories[kind as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn epoch(block: u64, thread: u32, time: Time) -> Epoch {
        Epoch {
            block,
            thread,
            time,
        }
    }

    fn layout() -> WordLayout {
        WordLayout::new(5, 100)
    }

    fn word(block: u64, thread: u32, time: Time) -> ShadowWord {
        layout().pack(epoch(block, thread, time), 0)
    }

    #[test]
    fn a_word_gives_back_what_was_packed_into_it() {
        let greatest = epoch(99, 1023, Time::MAX);
        assert!(layout().has_room_for(greatest.block, greatest.time));
        assert_eq!(
            layout().unpack(layout().pack(greatest, 4)),
            Some((greatest, 4))
        );
        assert_eq!(layout().unpack(word(0, 0, 1)), Some((epoch(0, 0, 1), 0)));
        assert_eq!(layout().unpack(NO_ACCESS), None);
        assert_eq!(word(3, 7, 2) + layout().thread_step(), word(3, 8, 2));
    }

    #[test]
    fn a_huge_launch_leaves_less_room_for_the_time() {
        let layout = WordLayout::new(1 << 12, 1 << 30);
        assert!(layout.has_room_for(MAX_BLOCKS - 1, u16::MAX.into()));
        assert!(!layout.has_room_for(MAX_BLOCKS, 1));
        assert!(!layout.has_room_for(0, 1 << 16));
    }

    #[test]
    fn the_filter_passes_only_accesses_that_may_race_and_ranks_them() {
        let own = word(2, 0, 5);
        let distance = |earlier| layout().filter(2, 5).distance(earlier, own);
        assert_eq!([NO_ACCESS, own, word(2, 40, 4)].map(distance), [0; 3]);
        let [lane, warp, block] = [word(2, 31, 5), word(2, 32, 5), word(1, 0, 1)].map(distance);
        assert!(0 < lane && lane < warp && warp < block);
    }

    #[test]
    fn a_cell_remembers_the_latest_access_and_the_farthest() {
        let mut shadow = ShadowMemory::default();
        shadow.prepare(4).unwrap();
        let reads = &mut shadow[AccessKind::Load];
        let filter = layout().filter(0, 0);
        for thread in [40, 1, 2] {
            reads.record(3, word(0, thread, 1), filter).unwrap();
        }
        assert_eq!(reads.word(3, Remembered::Latest), word(0, 2, 1));
        assert_eq!(reads.word(3, Remembered::Farthest), word(0, 40, 1));
        assert!(reads.may_race(3, word(0, 2, 1), filter));
        assert!(!reads.may_race(2, word(0, 2, 1), filter));
    }

    #[test]
    fn a_narrower_access_splits_the_cells_and_keeps_their_history() {
        let mut shadow = ShadowMemory::default();
        let filter = layout().filter(0, 0);
        shadow.prepare(4).unwrap();
        shadow[AccessKind::Store]
            .record(1, word(0, 9, 1), filter)
            .unwrap();
        shadow.prepare(2).unwrap();
        let is_written = |cell| shadow[AccessKind::Store].may_race(cell, word(0, 0, 1), filter);
        assert_eq!([0, 1, 2, 3].map(is_written), [false, false, true, true]);
    }
}

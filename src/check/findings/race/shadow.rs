//! Shadow memory: remembers, for each cell of memory, two of its reads, two of its writes and two of its atomics.
//!
//! One of each pair is the latest. The other is, of those not known to come before it, the one whose thread is
//! farthest away. So whichever thread comes next finds another thread's access among the two, if there was one.

use std::ops::{Index, IndexMut, Range};

use super::clock::{Epoch, Time};
use crate::arch::MAX_BLOCK_THREADS;
use crate::trace::AccessKind;

/// One access in 64 bits. From the top: its block, time and thread, and which of the kernel's accesses it was.
///
/// It is a plain integer so that fresh shadow memory comes from the system already zeroed, and untouched.
pub type ShadowWord = u64;

pub const NO_ACCESS: ShadowWord = 0;

const THREAD_BITS: u32 = MAX_BLOCK_THREADS.ilog2();
/// Blocks past this many are not checked, which leaves room for the time.
const MAX_BLOCKS: u64 = 1 << 26;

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
}

impl WordFilter {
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

/// The accesses of one kind to each cell of an allocation.
///
/// The two lists are kept apart, so that memory which only one thread touches never pays for the second.
#[derive(Clone, Default)]
pub struct AccessHistory {
    latest: Vec<ShadowWord>,
    farthest: Vec<ShadowWord>,
    /// Whether `farthest` may hold any access.
    has_farthest: bool,
}

impl AccessHistory {
    /// Whether the allocation has had no access of this kind.
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        self.latest.is_empty()
    }

    #[inline(always)]
    pub fn record(&mut self, cell: usize, own: ShadowWord, filter: WordFilter) {
        let previous = std::mem::replace(&mut self.latest[cell], own);
        let distance = filter.distance(previous, own);
        if distance > 0 && distance >= filter.distance(self.farthest[cell], own) {
            self.farthest[cell] = previous;
            self.has_farthest = true;
        }
    }

    /// Whether the cell remembers an access that `filter` cannot rule out as a race with `own`.
    #[inline(always)]
    pub fn may_race(&self, cell: usize, own: ShadowWord, filter: WordFilter) -> bool {
        self.latest.get(cell).is_some_and(|&latest| {
            filter.distance(latest, own) > 0
                || (self.has_farthest && filter.distance(self.farthest[cell], own) > 0)
        })
    }

    pub fn word_mut(&mut self, cell: usize, which: Remembered) -> &mut ShadowWord {
        match which {
            Remembered::Latest => &mut self.latest[cell],
            Remembered::Farthest => &mut self.farthest[cell],
        }
    }

    /// Cuts each cell into `parts`, which all remember what it did.
    fn split_cells(&mut self, parts: usize) {
        for words in [&mut self.latest, &mut self.farthest] {
            let repeat = |&word: &ShadowWord| std::iter::repeat_n(word, parts);
            *words = words.iter().flat_map(repeat).collect();
        }
    }

    fn clear(&mut self) {
        self.latest.fill(NO_ACCESS);
        if self.has_farthest {
            self.farthest.fill(NO_ACCESS);
            self.has_farthest = false;
        }
    }
}

/// The shadow of one allocation. The history of each kind of access is made when it is first needed.
#[derive(Clone, Default)]
pub struct ShadowMemory {
    /// By [`AccessKind`].
    histories: [AccessHistory; 3],
    /// A cell has `1 << cell_shift` bytes: as many as the least aligned access so far.
    cell_shift: u32,
}

impl ShadowMemory {
    /// Makes ready to record accesses of this kind and alignment, in an allocation of `allocation_bytes`.
    pub fn prepare(&mut self, kind: AccessKind, alignment: u8, allocation_bytes: u64) {
        let shift = alignment.ilog2();
        if self.histories.iter().all(AccessHistory::is_unused) {
            self.cell_shift = shift;
        } else if shift < self.cell_shift {
            for history in &mut self.histories {
                history.split_cells(1 << (self.cell_shift - shift));
            }
            self.cell_shift = shift;
        }
        if self[kind].is_unused() {
            let cells = allocation_bytes.div_ceil(1 << self.cell_shift) as usize;
            self[kind] = AccessHistory {
                latest: vec![NO_ACCESS; cells],
                farthest: vec![NO_ACCESS; cells],
                has_farthest: false,
            };
        }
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
        shadow.prepare(AccessKind::Load, 4, 16);
        let reads = &mut shadow[AccessKind::Load];
        let filter = layout().filter(0, 0);
        for thread in [40, 1, 2] {
            reads.record(3, word(0, thread, 1), filter);
        }
        assert_eq!(*reads.word_mut(3, Remembered::Latest), word(0, 2, 1));
        assert_eq!(*reads.word_mut(3, Remembered::Farthest), word(0, 40, 1));
        assert!(reads.may_race(3, word(0, 2, 1), filter));
        assert!(!reads.may_race(2, word(0, 2, 1), filter));
    }

    #[test]
    fn a_narrower_access_splits_the_cells_and_keeps_their_history() {
        let mut shadow = ShadowMemory::default();
        let filter = layout().filter(0, 0);
        shadow.prepare(AccessKind::Store, 4, 8);
        shadow[AccessKind::Store].record(1, word(0, 9, 1), filter);
        shadow.prepare(AccessKind::Load, 2, 8);
        let is_written = |cell| shadow[AccessKind::Store].may_race(cell, word(0, 0, 1), filter);
        assert_eq!([0, 1, 2, 3].map(is_written), [false, false, true, true]);
    }
}

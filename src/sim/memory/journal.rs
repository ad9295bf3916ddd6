//! A journal of what some blocks did to global memory while they ran speculatively, beside others on other cores.
//!
//! Such blocks read the buffers as they were, and keep their writes here. The journal also notes what they read, so
//! that it can be thrown away if an earlier block turns out to have written that.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::allocation::AllocationSet;
use super::global::Storage;
use crate::gpu::BufferId;
use crate::lang::scalar::{self, BinaryOp, Scalar};
use crate::trace::lanes as set_bits;

/// Blocks whose journal grows past this give up, and run again without one.
pub const MAX_JOURNAL_BYTES: usize = 4 << 20;
/// A journal keeps memory in lines of this many bytes.
const LINE_BYTES: usize = 64;
/// About what a line's entry in the hash table takes.
const INDEX_ENTRY_BYTES: usize = 32;
/// One core commits fewer lines than this before another could start.
const MIN_LINES_FOR_MANY_CORES: usize = 8192;

/// A bit for each byte of a line.
type ByteMask = u64;
const WHOLE_LINE: ByteMask = ByteMask::MAX;

#[inline(always)]
fn byte_mask(start: usize, length: usize) -> ByteMask {
    (WHOLE_LINE >> (LINE_BYTES - length)) << start
}

/// A buffer and one of its lines, packed into one number so that it is quick to hash and compare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LineAddress(u64);

impl LineAddress {
    #[inline(always)]
    fn containing(buffer: BufferId, offset: usize) -> LineAddress {
        let line = offset / LINE_BYTES;
        LineAddress(((buffer as u64) << u32::BITS) | line as u64)
    }

    fn buffer(self) -> BufferId {
        (self.0 >> u32::BITS) as BufferId
    }

    /// The offset of the line's first byte in its buffer.
    fn start(self) -> usize {
        self.0 as u32 as usize * LINE_BYTES
    }
}

struct JournalLine {
    address: LineAddress,
    /// The bytes that were read before they were written, and so came from the buffer.
    read: ByteMask,
    written: ByteMask,
    /// Only those that were written mean anything.
    bytes: [u8; LINE_BYTES],
}

impl JournalLine {
    /// `target` starts where the line does. It is shorter than a line at the end of a buffer.
    fn commit_to(&self, target: &mut [u8]) {
        if self.written == WHOLE_LINE {
            target[..LINE_BYTES].copy_from_slice(&self.bytes);
            return;
        }
        for byte in set_bits(self.written) {
            target[byte] = self.bytes[byte];
        }
    }
}

/// An atomic whose result nothing uses. It is done when the journal is committed, so it conflicts with no other.
pub struct DeferredAtomic {
    // These two are narrow because a journal may hold very many.
    pub buffer: u32,
    pub offset: u32,
    pub op: BinaryOp,
    pub scalar: Scalar,
    pub operand: u64,
}

impl DeferredAtomic {
    pub fn apply(&self, buffers: &mut [Storage]) {
        let cell = &mut buffers[self.buffer as usize][self.offset as usize..];
        let old = self.scalar.read(cell);
        let new = scalar::binary(self.op, self.scalar, old, self.operand);
        self.scalar.write(new, cell);
    }
}

/// How a launch uses its buffers, which decides what goes through its journals.
#[derive(Clone, Copy)]
pub struct BufferUsage {
    /// The buffers that it may write. The others are read in place.
    pub written: AllocationSet,
    /// The buffers that it may access other than by atomics that can be deferred.
    pub accessed_in_order: AllocationSet,
}

pub struct Journal {
    usage: BufferUsage,
    lines: Vec<JournalLine>,
    /// Where each line is in `lines`.
    index: FxHashMap<LineAddress, usize>,
    /// The place of the line that was used last, which is nearly always the next one wanted.
    latest: usize,
    deferred: Vec<DeferredAtomic>,
    max_bytes: usize,
}

impl Journal {
    pub fn new(usage: BufferUsage) -> Journal {
        Journal {
            usage,
            lines: Vec::new(),
            index: FxHashMap::default(),
            latest: 0,
            deferred: Vec::new(),
            max_bytes: MAX_JOURNAL_BYTES,
        }
    }

    /// A journal that is never full.
    pub fn unbounded(usage: BufferUsage) -> Journal {
        Journal {
            max_bytes: usize::MAX,
            ..Journal::new(usage)
        }
    }

    /// Whether accesses to a buffer must go through the journal.
    #[inline(always)]
    pub fn covers(&self, buffer: BufferId) -> bool {
        self.usage.written.contains(buffer)
    }

    /// Whether nothing could tell if the atomics on a buffer were put off until the commit.
    #[inline(always)]
    pub fn can_defer(&self, buffer: BufferId) -> bool {
        !self.usage.accessed_in_order.contains(buffer)
    }

    /// About how much of the host's memory it takes.
    pub fn host_bytes(&self) -> usize {
        let line_bytes = self.lines.len() * (size_of::<JournalLine>() + INDEX_ENTRY_BYTES);
        line_bytes + self.deferred.len() * size_of::<DeferredAtomic>()
    }

    pub fn is_full(&self) -> bool {
        self.host_bytes() > self.max_bytes
    }

    /// Reads what the blocks wrote themselves, and otherwise what `buffers` hold.
    ///
    /// A scalar is aligned, so it never spans two lines.
    #[inline(always)]
    pub fn read(
        &mut self,
        buffers: &[Storage],
        buffer: BufferId,
        offset: usize,
        scalar: Scalar,
    ) -> u64 {
        let line = self.line(buffer, offset);
        let start = offset % LINE_BYTES;
        let unwritten = byte_mask(start, scalar.size() as usize) & !line.written;
        line.read |= unwritten;
        if line.written == 0 {
            return scalar.read(&buffers[buffer][offset..]);
        }
        let line_start = offset - start;
        for byte in set_bits(unwritten) {
            line.bytes[byte] = buffers[buffer][line_start + byte];
        }
        scalar.read(&line.bytes[start..])
    }

    #[inline(always)]
    pub fn write(&mut self, buffer: BufferId, offset: usize, scalar: Scalar, value: u64) {
        let line = self.line(buffer, offset);
        let start = offset % LINE_BYTES;
        line.written |= byte_mask(start, scalar.size() as usize);
        scalar.write(value, &mut line.bytes[start..]);
    }

    /// Writes bytes that may span several lines.
    pub fn write_bytes(&mut self, buffer: BufferId, mut offset: usize, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let line = self.line(buffer, offset);
            let start = offset % LINE_BYTES;
            let length = bytes.len().min(LINE_BYTES - start);
            line.written |= byte_mask(start, length);
            line.bytes[start..][..length].copy_from_slice(&bytes[..length]);
            offset += length;
            bytes = &bytes[length..];
        }
    }

    #[inline]
    pub fn defer(&mut self, atomic: DeferredAtomic) {
        self.deferred.push(atomic);
    }

    /// Whether the blocks read anything from a buffer that the launch may write.
    pub fn has_reads(&self) -> bool {
        self.lines.iter().any(|line| line.read != 0)
    }

    #[inline(always)]
    fn line(&mut self, buffer: BufferId, offset: usize) -> &mut JournalLine {
        let address = LineAddress::containing(buffer, offset);
        let latest = self.lines.get(self.latest);
        if latest.is_none_or(|line| line.address != address) {
            self.latest = self.find_or_add(address);
        }
        &mut self.lines[self.latest]
    }

    fn find_or_add(&mut self, address: LineAddress) -> usize {
        let place = *self.index.entry(address).or_insert(self.lines.len());
        if place == self.lines.len() {
            self.lines.push(JournalLine {
                address,
                read: 0,
                written: 0,
                bytes: [0; LINE_BYTES],
            });
        }
        place
    }
}

/// The bytes that some journals have written.
#[derive(Default)]
pub struct WriteSet(FxHashMap<LineAddress, ByteMask>);

impl WriteSet {
    pub fn add(&mut self, journal: &Journal) {
        for line in &journal.lines {
            if line.written != 0 {
                *self.0.entry(line.address).or_default() |= line.written;
            }
        }
    }

    /// Whether the blocks of `journal` read any of these bytes, and so saw values that were out of date.
    pub fn invalidates(&self, journal: &Journal) -> bool {
        let mut lines_read = journal.lines.iter().filter(|line| line.read != 0);
        lines_read.any(|line| {
            let written = self.0.get(&line.address).copied().unwrap_or(0);
            written & line.read != 0
        })
    }
}

/// Does to `buffers` what the journals hold, in the journals' order.
pub fn commit(journals: &[Journal], buffers: &mut [Storage]) {
    let Some(first) = journals.first() else {
        return;
    };
    for (buffer, bytes) in buffers.iter_mut().enumerate() {
        if first.covers(buffer) {
            commit_lines(journals, buffer, bytes);
        }
    }
    for journal in journals {
        for atomic in &journal.deferred {
            atomic.apply(buffers);
        }
    }
}

fn written_lines(journals: &[Journal], buffer: BufferId) -> impl Iterator<Item = &JournalLine> {
    let lines = journals.iter().flat_map(|journal| &journal.lines);
    lines.filter(move |line| line.written != 0 && line.address.buffer() == buffer)
}

fn commit_lines(journals: &[Journal], buffer: BufferId, bytes: &mut [u8]) {
    let mut start = bytes.len();
    let mut end = 0;
    let mut count = 0;
    for line in written_lines(journals, buffer) {
        start = start.min(line.address.start());
        end = end.max(line.address.start() + LINE_BYTES);
        count += 1;
    }
    if count < MIN_LINES_FOR_MANY_CORES {
        commit_part(journals, buffer, 0, bytes);
        return;
    }

    // Most of the cost is the first touch of each page, so each core takes a part of the range that is written.
    let end = end.min(bytes.len());
    let share = (end - start).div_ceil(rayon::current_num_threads());
    let part_bytes = share.next_multiple_of(LINE_BYTES);
    let parts = bytes[start..end].par_chunks_mut(part_bytes).enumerate();
    parts.for_each(|(index, part)| commit_part(journals, buffer, start + index * part_bytes, part));
}

/// Commits the lines that lie in `part`, which starts at the offset `part_start` of its buffer.
fn commit_part(journals: &[Journal], buffer: BufferId, part_start: usize, part: &mut [u8]) {
    let offsets = part_start..part_start + part.len();
    for line in written_lines(journals, buffer) {
        let line_start = line.address.start();
        if offsets.contains(&line_start) {
            line.commit_to(&mut part[line_start - part_start..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn journal() -> Journal {
        Journal::new(BufferUsage {
            written: AllocationSet::ALL,
            accessed_in_order: AllocationSet::ALL,
        })
    }

    #[test]
    fn a_read_sees_the_journals_own_bytes_over_the_buffers() {
        let buffers = [vec![0x11, 0x22, 0x33, 0x44]].map(Storage::from);
        let mut journal = journal();
        journal.write(0, 1, Scalar::U8, 0xAA);
        assert_eq!(journal.read(&buffers, 0, 0, Scalar::U32), 0x4433_AA11);
    }

    #[test]
    fn only_a_read_of_bytes_that_an_earlier_journal_wrote_is_a_conflict() {
        let buffers = [vec![0; 8], vec![0; 8]].map(Storage::from);
        let mut earlier = journal();
        earlier.write(0, 0, Scalar::U32, 1);
        let mut writes = WriteSet::default();
        writes.add(&earlier);

        let mut reads_elsewhere = journal();
        reads_elsewhere.read(&buffers, 0, 4, Scalar::U32);
        reads_elsewhere.read(&buffers, 1, 0, Scalar::U32);
        assert!(!writes.invalidates(&reads_elsewhere));

        let mut reads_its_own_write = journal();
        reads_its_own_write.write(0, 0, Scalar::U32, 2);
        reads_its_own_write.read(&buffers, 0, 0, Scalar::U32);
        assert!(!writes.invalidates(&reads_its_own_write));

        let mut reads_one_stale_byte = journal();
        reads_one_stale_byte.read(&buffers, 0, 3, Scalar::U8);
        assert!(writes.invalidates(&reads_one_stale_byte));
    }

    #[test]
    fn a_later_journal_wins_and_unwritten_bytes_stay() {
        let mut buffers = [vec![9; 67]].map(Storage::from);
        let mut earlier = journal();
        earlier.write_bytes(0, 62, &[1, 1, 1, 1]);
        let mut later = journal();
        later.write(0, 64, Scalar::U8, 2);

        commit(&[earlier, later], &mut buffers);
        assert_eq!(buffers[0][61..], [9, 1, 1, 2, 1, 9]);
    }

    #[test]
    fn deferred_atomics_are_done_in_order() {
        let deferring = |op: BinaryOp, operand: u64| {
            let mut journal = journal();
            journal.defer(DeferredAtomic {
                buffer: 0,
                offset: 0,
                op,
                scalar: Scalar::U32,
                operand,
            });
            journal
        };
        let mut buffers = [vec![1, 0, 0, 0]].map(Storage::from);
        let journals = [deferring(BinaryOp::Add, 10), deferring(BinaryOp::Min, 5)];
        commit(&journals, &mut buffers);
        assert_eq!(*buffers[0], [5, 0, 0, 0]);
    }

    #[test]
    fn many_cores_commit_every_byte_of_a_large_write() {
        const UNWRITTEN: usize = 100;
        let length = MIN_LINES_FOR_MANY_CORES * LINE_BYTES + 5;
        let written: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
        let mut journal = journal();
        journal.write_bytes(0, UNWRITTEN, &written);

        let mut buffers = [vec![255; UNWRITTEN + length]].map(Storage::from);
        commit(&[journal], &mut buffers);
        assert_eq!(buffers[0][..UNWRITTEN], [255; UNWRITTEN]);
        assert!(buffers[0][UNWRITTEN..] == written);
    }
}

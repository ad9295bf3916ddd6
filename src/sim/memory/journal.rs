//! What some blocks did to global memory while they ran ahead on another core, to be committed in their turn.

use rustc_hash::FxHashMap;

use crate::cores::in_stretches;
use crate::lang::scalar::{self, BinaryOp, Scalar};
use crate::sim::memory::points_to::AllocationSet;

const LINE: usize = 64;
/// Fewer are written before another core has started.
const LEAST_SHARED_LINES: usize = 8192;

/// A bit for each byte says whether it was read before it was written, and whether it was written.
#[derive(Clone)]
struct Line {
    key: u64,
    read: u64,
    written: u64,
    bytes: [u8; LINE],
}

/// An atomic whose result nothing uses.
struct Deferred {
    buffer: u32,
    offset: u32,
    op: BinaryOp,
    scalar: Scalar,
    operand: u64,
}

#[derive(Default)]
pub struct Journal {
    /// The buffers that the launch may write, and those that anything but a deferred atomic reaches.
    pub written: AllocationSet,
    pub observed: AllocationSet,
    lines: Vec<Line>,
    places: FxHashMap<u64, usize>,
    latest: usize,
    deferred: Vec<Deferred>,
}

/// For each line, the bytes that have been committed since the blocks started.
pub type Committed = FxHashMap<u64, u64>;

impl Journal {
    pub fn new(written: AllocationSet, observed: AllocationSet) -> Journal {
        Journal {
            written,
            observed,
            ..Journal::default()
        }
    }

    pub fn bytes(&self) -> usize {
        self.lines.len() * (size_of::<Line>() + 32) + self.deferred.len() * size_of::<Deferred>()
    }

    /// The line that holds `offset`. Only the bytes that were written mean anything in it.
    #[inline(always)]
    fn line(&mut self, buffer: usize, offset: usize) -> &mut Line {
        let key = (buffer as u64) << 32 | (offset / LINE) as u64;
        if self
            .lines
            .get(self.latest)
            .is_none_or(|line| line.key != key)
        {
            self.find(key);
        }
        &mut self.lines[self.latest]
    }

    fn find(&mut self, key: u64) {
        self.latest = *self.places.entry(key).or_insert(self.lines.len());
        if self.latest == self.lines.len() {
            self.lines.push(Line {
                key,
                read: 0,
                written: 0,
                bytes: [0; LINE],
            });
        }
    }

    /// A scalar is aligned, so it never spans two lines.
    #[inline(always)]
    pub fn read(
        &mut self,
        buffers: &[Vec<u8>],
        buffer: usize,
        offset: usize,
        scalar: Scalar,
    ) -> u64 {
        let (line, at) = (self.line(buffer, offset), offset % LINE);
        let old = bits(at, scalar.size() as usize) & !line.written;
        line.read |= old;
        if line.written == 0 {
            return scalar.read(&buffers[buffer][offset..]);
        }
        crate::trace::lanes(old)
            .for_each(|byte| line.bytes[byte] = buffers[buffer][offset - at + byte]);
        scalar.read(&line.bytes[at..])
    }

    #[inline(always)]
    pub fn write(&mut self, buffer: usize, offset: usize, scalar: Scalar, value: u64) {
        let (line, at) = (self.line(buffer, offset), offset % LINE);
        line.written |= bits(at, scalar.size() as usize);
        scalar.write(value, &mut line.bytes[at..]);
    }

    pub fn write_run(&mut self, buffer: usize, mut offset: usize, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (line, at) = (self.line(buffer, offset), offset % LINE);
            let (part, rest) = bytes.split_at(bytes.len().min(LINE - at));
            line.written |= bits(at, part.len());
            line.bytes[at..][..part.len()].copy_from_slice(part);
            (offset, bytes) = (offset + part.len(), rest);
        }
    }

    pub fn defer(
        &mut self,
        buffer: usize,
        offset: usize,
        op: BinaryOp,
        scalar: Scalar,
        operand: u64,
    ) {
        self.deferred.push(Deferred {
            buffer: buffer as u32,
            offset: offset as u32,
            op,
            scalar,
            operand,
        });
    }

    /// Whether the blocks read nothing that earlier blocks have since written.
    pub fn is_fresh(&self, committed: &Committed) -> bool {
        self.lines.iter().all(|line| {
            line.read == 0
                || committed
                    .get(&line.key)
                    .is_none_or(|written| written & line.read == 0)
        })
    }

    pub fn has_read(&self) -> bool {
        self.lines.iter().any(|line| line.read != 0)
    }

    pub fn note_writes(&self, committed: &mut Committed) {
        for line in self.lines.iter().filter(|line| line.written != 0) {
            *committed.entry(line.key).or_default() |= line.written;
        }
    }
}

/// Does what the journals hold, in their order. Each core takes a stretch of each buffer.
pub fn commit(journals: &[Journal], buffers: &mut [Vec<u8>], cores: usize) {
    for (buffer, bytes) in buffers.iter_mut().enumerate().filter(|(buffer, _)| {
        journals
            .first()
            .is_some_and(|first| first.written.contains(*buffer))
    }) {
        let lines = || {
            journals
                .iter()
                .flat_map(|journal| &journal.lines)
                .filter(|line| line.written != 0 && (line.key >> 32) as usize == buffer)
        };
        let start_of = |line: &Line| line.key as u32 as usize * LINE;
        let (low, high, count) = lines()
            .map(start_of)
            .fold((bytes.len(), 0, 0), |(low, high, count), start| {
                (low.min(start), high.max(start + LINE), count + 1)
            });
        let high = high.min(bytes.len()).max(low);
        in_stretches(
            &mut bytes[low..high],
            LINE,
            if count < LEAST_SHARED_LINES { 1 } else { cores },
            |first, stretch| {
                for line in lines() {
                    let Some(bytes) = start_of(line)
                        .checked_sub(low + first)
                        .and_then(|at| stretch.get_mut(at..))
                        .filter(|bytes| !bytes.is_empty())
                    else {
                        continue;
                    };
                    match line.written {
                        u64::MAX => bytes[..LINE].copy_from_slice(&line.bytes),
                        written => crate::trace::lanes(written)
                            .for_each(|byte| bytes[byte] = line.bytes[byte]),
                    }
                }
            },
        );
    }
    for &Deferred {
        buffer,
        offset,
        op,
        scalar,
        operand,
    } in journals.iter().flat_map(|journal| &journal.deferred)
    {
        let cell = &mut buffers[buffer as usize][offset as usize..];
        scalar.write(scalar::binary(op, scalar, scalar.read(cell), operand), cell);
    }
}

#[inline(always)]
fn bits(at: usize, length: usize) -> u64 {
    u64::MAX >> (LINE - length) << at
}

//! Who touched each cell of an array, and how often.

use std::ops::Range;

use crate::ir::Op;
use crate::sim::{LaunchContext, WarpEvent};
use crate::trace::AccessKind;

/// Numbers a launch's threads from 1, block by block. That leaves 0 for none, in the four bytes kept for each cell.
pub type ThreadNumber = u32;

pub fn thread_number(context: &LaunchContext, at: &WarpEvent, lane: usize) -> ThreadNumber {
    let in_block = u64::from(at.warp.index * context.arch.warp_size) + lane as u64;
    let number = at.block * context.shape().block.count() + in_block + 1;
    number.try_into().unwrap_or(ThreadNumber::MAX)
}

/// What a load, store or atomic does, and to how many bytes.
pub fn access_of(op: &Op) -> Option<(AccessKind, usize)> {
    let (_, bytes) = op.access()?;
    let kind = match op {
        Op::Load(_) => AccessKind::Load,
        Op::Store(_) => AccessKind::Store,
        _ => AccessKind::Atomic,
    };
    Some((kind, bytes.into()))
}

/// Each list has an entry for every cell, or is empty while nothing has needed it.
#[derive(Default)]
pub struct Touches {
    /// The last thread to write each cell.
    pub writers: Vec<ThreadNumber>,
    /// The last thread to read it, with a load or an atomic.
    pub readers: Vec<ThreadNumber>,
    /// Reads and writes together. It stops at the most that it can hold.
    pub counts: Vec<u16>,
}

impl Touches {
    #[inline]
    pub fn note(
        &mut self,
        length: usize,
        cells: Range<usize>,
        kind: AccessKind,
        thread: ThreadNumber,
    ) {
        for count in part_of(&mut self.counts, length, &cells) {
            *count = count.saturating_add(1);
        }
        if kind != AccessKind::Store {
            part_of(&mut self.readers, length, &cells).fill(thread);
        }
        if kind != AccessKind::Load {
            part_of(&mut self.writers, length, &cells).fill(thread);
        }
    }

    pub fn is_read(&self) -> bool {
        !self.readers.is_empty()
    }

    pub fn is_written(&self) -> bool {
        !self.writers.is_empty()
    }

    pub fn writer(&self, cell: usize) -> Option<ThreadNumber> {
        self.writers
            .get(cell)
            .copied()
            .filter(|&thread| thread != 0)
    }

    pub fn reader(&self, cell: usize) -> Option<ThreadNumber> {
        self.readers
            .get(cell)
            .copied()
            .filter(|&thread| thread != 0)
    }

    pub fn count(&self, cell: usize) -> u16 {
        self.counts.get(cell).copied().unwrap_or(0)
    }
}

/// Some entries of a list that is made, `length` long, when it is first needed.
#[inline]
pub fn part_of<'a, T: Clone + Default>(
    list: &'a mut Vec<T>,
    length: usize,
    cells: &Range<usize>,
) -> &'a mut [T] {
    if list.is_empty() {
        *list = vec![T::default(); length];
    }
    list.get_mut(cells.clone()).unwrap_or_default()
}

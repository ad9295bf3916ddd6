//! What the cells of one array hold at one time, and who has touched them.

use super::array::Array;
use super::lineage::CellId;
use super::outcome::Outcome;
use super::replay::{Replay, Write};
use super::survey::{Survey, Thread};
use crate::lang::scalar::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    /// The launch has ended. Shared memory is as one block left it.
    End,
    /// A block has taken this many steps.
    During { block: u64, steps: usize },
}

#[derive(Clone, Copy)]
pub struct ArrayState<'a> {
    pub survey: &'a Survey,
    /// Of the block that is running, or whose shared memory is shown. Until it has come, that block has done nothing.
    replay: Option<&'a Replay>,
    pub index: usize,
    pub time: Time,
}

impl<'a> ArrayState<'a> {
    pub fn new(survey: &'a Survey, replay: Option<&'a Replay>, index: usize, time: Time) -> Self {
        ArrayState {
            survey,
            replay,
            index,
            time,
        }
    }

    pub fn array(&self) -> &'a Array {
        &self.survey.arrays()[self.index]
    }

    /// The block whose shared memory it knows.
    pub fn block(&self) -> Option<u64> {
        Some(self.replay?.block)
    }

    pub fn outcome(&self) -> &'a Outcome {
        let shared = self
            .replay
            .and_then(|replay| replay.outcomes.get(self.index)?.as_ref());
        shared.unwrap_or(&self.survey.outcomes[self.index])
    }

    /// The block's own latest write, where that is what the cell holds.
    fn own_write(&self, cell: usize) -> Option<&'a Write> {
        let steps = match self.time {
            Time::During { steps, .. } => steps,
            Time::End if self.array().is_shared() => usize::MAX,
            Time::End => return None,
        };
        if !self.outcome().touches.is_written() {
            return None;
        }
        let array = self.index;
        self.replay?.write_within(CellId { array, cell }, steps)
    }

    /// `None` for a cell that holds nothing yet.
    pub fn value(&self, cell: usize) -> Option<Value> {
        if let Some(write) = self.own_write(cell) {
            return Some(write.value);
        }
        let is_written = self.earlier_writer(cell).is_some();
        if self.outcome().starts_blank && !is_written {
            return None;
        }
        let start = self
            .replay
            .and_then(|replay| replay.starts.get(self.index)?.as_deref());
        let bytes = match (self.time, start) {
            (Time::During { .. }, Some(start)) => start,
            (Time::During { .. }, None) if !is_written => self.survey.before(self.index)?,
            _ => self.survey.after(self.index)?,
        };
        Some(self.array().element.read(bytes, cell))
    }

    pub fn expected(&self, cell: usize) -> Option<Value> {
        Some(
            self.array()
                .element
                .read(self.survey.expected(self.index)?, cell),
        )
    }

    /// The thread whose write the cell holds.
    pub fn writer(&self, cell: usize) -> Option<Thread> {
        let (Some(write), Some(replay)) = (self.own_write(cell), self.replay) else {
            return self.earlier_writer(cell);
        };
        Some(Thread {
            block: replay.block,
            index: write.thread,
        })
    }

    /// The last thread of the launch to write a buffer's cell, if its block has ended by now.
    fn earlier_writer(&self, cell: usize) -> Option<Thread> {
        let writer = self.survey.writer(self.index, cell)?;
        match self.time {
            Time::During { block, .. } if writer.block >= block => None,
            _ => Some(writer),
        }
    }

    /// The last thread of the launch to read the cell.
    pub fn reader(&self, cell: usize) -> Option<Thread> {
        Some(self.survey.thread(self.outcome().touches.reader(cell)?))
    }
}

//! A path: the lanes of a warp that are at one instruction together.

use crate::ir::Pc;
use crate::trace::{Mask, lanes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Path {
    /// A path that waits at an instruction has not yet left it.
    pub pc: Pc,
    pub mask: Mask,
    pub state: PathState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathState {
    Ready,
    AtBarrier,
    /// At a warp function, waiting for the other lanes that it names.
    AtCollective,
    /// In a loop that waits for memory to change.
    Polling {
        /// The path wakes once memory has changed more often than this.
        changes_seen: u64,
        /// Its last iteration changed nothing, so it will never leave the loop without another thread's help.
        is_stuck: bool,
    },
}

/// The end from which a schedule takes blocks, warps and paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// The lowest index or program counter goes first, so an `if` runs before its `else`.
    Forward,
    Backward,
}

impl Path {
    #[inline(always)]
    pub fn ready(pc: Pc, mask: Mask) -> Path {
        Path {
            pc,
            mask,
            state: PathState::Ready,
        }
    }

    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        matches!(self.state, PathState::Ready)
    }

    #[inline(always)]
    pub fn is_at_barrier(&self) -> bool {
        matches!(self.state, PathState::AtBarrier)
    }

    #[inline(always)]
    pub fn is_polling(&self) -> bool {
        matches!(self.state, PathState::Polling { .. })
    }

    pub fn is_stuck(&self) -> bool {
        matches!(self.state, PathState::Polling { is_stuck: true, .. })
    }

    /// Whether it polls memory, and memory has changed since it last looked.
    #[inline(always)]
    pub fn has_missed_a_change(&self, memory_changes: u64) -> bool {
        matches!(self.state, PathState::Polling { changes_seen, .. } if changes_seen < memory_changes)
    }
}

impl Direction {
    /// The item that goes first in this direction.
    #[inline(always)]
    pub fn first<T: Ord>(self, items: impl Iterator<Item = T>) -> Option<T> {
        match self {
            Direction::Forward => items.min(),
            Direction::Backward => items.max(),
        }
    }

    pub fn reversed(self) -> Direction {
        match self {
            Direction::Forward => Direction::Backward,
            Direction::Backward => Direction::Forward,
        }
    }

    /// Takes `steps` steps from `start` round a ring of `length` places. Neither may be more than the length.
    #[inline(always)]
    pub fn step(self, start: usize, steps: usize, length: usize) -> usize {
        let place = match self {
            Direction::Forward => start + steps,
            Direction::Backward => start + length - steps,
        };
        // This is the remainder, without the cost of a division.
        if place >= length {
            place - length
        } else {
            place
        }
    }
}

/// The lanes of `mask` that pass `test`.
pub fn lanes_where(mask: Mask, test: impl Fn(usize) -> bool) -> Mask {
    let mut passed = 0;
    for lane in lanes(mask) {
        if test(lane) {
            passed |= 1 << lane;
        }
    }
    passed
}

/// The lowest lane of a mask that is not empty.
#[inline(always)]
pub fn lowest_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

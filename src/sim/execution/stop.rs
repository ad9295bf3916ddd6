//! Why and where a launch stopped before its end.

use super::pick::Pick;
use crate::ir::Pc;
use crate::sim::memory::pointer::Pointer;
use crate::sim::state::path::Path;

/// One thread at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadPosition {
    pub block: u64,
    pub warp: u32,
    pub lane: u32,
    pub pc: Pc,
    /// How many statements its block had started.
    pub statements: u64,
}

#[derive(Clone, Debug)]
pub enum Stop {
    OutOfBounds {
        place: ThreadPosition,
        pointer: Pointer,
        bytes: u8,
    },
    Misaligned {
        place: ThreadPosition,
        pointer: Pointer,
        alignment: u8,
    },
    Assertion(ThreadPosition),
    StepLimit(ThreadPosition),
    Deadlock {
        /// Every path that is left, with the position of its lowest lane.
        paths: Vec<(ThreadPosition, Path)>,
        /// How many blocks never started.
        queued: u64,
    },
    /// The deadline passed, or the run was cancelled.
    OutOfTime,
    /// This pick of a manual schedule names lanes that cannot run.
    BadPick(Pick),
}

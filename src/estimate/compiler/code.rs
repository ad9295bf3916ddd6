//! The machine code of a kernel, and how a running warp is followed through it.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::prices::Mix;
use crate::ir::Pc;

/// An index into [`Code::instructions`].
pub type InstructionId = usize;
/// An index into [`Code::blocks`]. Blocks are numbered in the order of the code.
pub type BlockId = usize;

pub struct Code {
    /// Dead ones are in no block.
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<BasicBlock>,
    pub map: CodeMap,
    /// For each thread.
    pub registers: u32,
    /// How many registers can be waiting for loads from global memory at once.
    pub load_window: usize,
    /// The ops that read what a path or an address depends on.
    pub deciding_reads: Vec<Pc>,
}

/// One machine instruction, or the short sequence that stands for one operation such as a division.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub role: Role,
    pub mix: Mix,
    /// The cycles until its result can be used. For an access, the memory's own latency comes on top.
    pub latency: f32,
    pub inputs: Vec<InstructionId>,
    pub block: BlockId,
    /// The op of the IR that it was made from.
    pub pc: Pc,
    /// The registers that its result takes.
    pub words: u8,
}

impl Instruction {
    /// An exact division, root or sine branches round its rare cases, so nothing after it can start early.
    pub fn has_branch(&self) -> bool {
        self.mix.flops > 0.0 && self.mix.special > 0.0 && self.mix.other >= 2.0
    }

    /// How long after its start the warp can move past it. In a sequence, the last step waits for those before.
    pub fn stall(&self) -> f64 {
        let steps = self.mix.issued().max(1.0);
        f64::from(self.latency) * (steps - 1.0) / steps
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Compute,
    /// A step of integer arithmetic on an index.
    Sum,
    /// The value of whichever input was computed last, where paths meet.
    Merge,
    Load(AccessPlan),
    Store(AccessPlan),
    Atomic(AccessPlan),
    /// A branch, a warp function or anything else that is needed even if its result is not.
    Effect,
    Barrier,
}

/// How a machine access differs from the IR's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AccessPlan {
    /// More than the IR's, where neighbouring loads have become one.
    pub bytes: u8,
    /// The warp combines its lanes' operands first, and one lane does the atomic.
    pub is_aggregated: bool,
    /// An atomic that adds the constant 1, which shared memory does for many lanes at once.
    pub is_increment: bool,
    /// An atomic on a float, which is slower in global memory and is a loop in shared memory.
    pub is_float: bool,
}

impl Role {
    pub fn access(self) -> Option<AccessPlan> {
        match self {
            Role::Load(plan) | Role::Store(plan) | Role::Atomic(plan) => Some(plan),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BasicBlock {
    pub instructions: Vec<InstructionId>,
    /// The block whose every run issues this one: itself, unless it is predicated.
    pub issued_with: BlockId,
    /// It ends in a branch, which no later instruction can be moved above.
    pub ends_in_branch: bool,
    /// The instruction that does each of the IR's accesses in the block. One that was optimised away is not listed.
    pub accesses: Vec<(Pc, InstructionId)>,
    /// The loads, stores and atomics among its instructions.
    pub access_instructions: Vec<InstructionId>,
}

/// Finds the block for a place in the IR. An unrolled loop has several copies of each, so that depends on the past.
#[derive(Default)]
pub struct CodeMap {
    /// For each op, whether a block starts at it.
    pub starts_block: Vec<bool>,
    /// The first is the kernel itself.
    pub(super) copies: Vec<LoopCopy>,
    pub(super) entries: FxHashMap<(Position, Pc), Entry>,
}

/// One copy of a loop's body.
pub(super) struct LoopCopy {
    /// From the loop's top to its back edge.
    pub ops: RangeInclusive<Pc>,
    pub outer: Position,
    /// The copy that the next iteration runs.
    pub next: Position,
}

/// The copy of the innermost loop that a warp is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position(pub(super) usize);

#[derive(Clone, Copy)]
pub(super) enum Entry {
    Block(BlockId),
    /// `preheader` holds what was hoisted out of the loop.
    Loop {
        preheader: BlockId,
        first: Position,
    },
}

impl CodeMap {
    /// Moves a warp to `pc`, at which a block starts, and names each block that it thereby enters.
    #[inline]
    pub fn enter(&self, position: &mut Position, pc: Pc, mut visit: impl FnMut(BlockId)) {
        self.leave_loops(position, pc);
        loop {
            match self.entries.get(&(*position, pc)) {
                Some(&Entry::Block(block)) => return visit(block),
                Some(&Entry::Loop { preheader, first }) => {
                    visit(preheader);
                    *position = first;
                }
                // Lanes that were parked inside a loop go on in its first copy.
                None => match self.first_copy_with(pc) {
                    Some(copy) => *position = copy,
                    None => return,
                },
            }
        }
    }

    /// Takes a warp round the loop whose back edge is at `pc`.
    #[inline]
    pub fn repeat(&self, position: &mut Position, pc: Pc) {
        self.leave_loops(position, pc);
        *position = self.copies[position.0].next;
    }

    #[inline]
    fn leave_loops(&self, position: &mut Position, pc: Pc) {
        while !self.copies[position.0].ops.contains(&pc) {
            *position = self.copies[position.0].outer;
        }
    }

    fn first_copy_with(&self, pc: Pc) -> Option<Position> {
        let mut copies = (0..self.copies.len()).map(Position);
        copies.find(|&copy| self.entries.contains_key(&(copy, pc)))
    }
}

//! The steps of a program, each of which works on a whole block.

use std::ops::Range;

use super::predicates::{Predicate, Truth};
use super::registers::{BlockRoutine, Expansion, Slot, Target};
use super::stall::Deciding;
use crate::ir::optimize::BlockId;
use crate::ir::{Address, Collective, Pc};
use crate::lang::builtins::Query;
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::types::Leaf;
use crate::trace::Totals;

pub const WORD_BYTES: usize = size_of::<u32>();

pub struct CompiledBlock {
    pub steps: Vec<Step>,
    pub exit: Exit,
    /// The plain ops that it stands for.
    pub plain: Range<Pc>,
    /// The statements and instructions among them.
    pub totals: Totals,
    /// What they count towards the step limit, for each warp.
    pub weight: u64,
}

pub enum Step {
    Compute(BlockRoutine),
    ComputeUniform(BlockRoutine),
    ComputeCompact(BlockRoutine),
    Expand(Expansion),
    Predicate(Box<PredicateStep>),
    /// A thread's index along an axis, in its block or in the grid, in compact form.
    CompactIndex {
        query: Query,
        axis: usize,
        dst: Target,
    },
    Query {
        query: Query,
        axis: usize,
        dst: Target,
    },
    Load(Box<LoadStep>),
    Store(Box<StoreStep>),
    Atomic(Box<AtomicStep>),
    /// Zeroes the private object that the register points to.
    Clear {
        object: Slot,
        defines: bool,
    },
    Barrier {
        flags: u64,
        count: Option<(Target, Slot)>,
    },
    Collective(Box<CollectiveStep>),
    Assert(Slot),
    CheckDivisor(Slot),
    /// These three take the number of a watched register.
    Undefine(usize),
    Define(usize),
    CheckDefined(usize),
    /// What is printed is left for the interpreter to work out.
    Print,
    Unsupported,
}

/// Where a load, store or atomic goes.
pub struct Place {
    /// An index into [`Sites`](super::usage::Sites).
    pub site: usize,
    pub pc: Pc,
    pub address: Address,
    pub base: Slot,
    pub index: Option<(Slot, Scalar)>,
    pub bytes: u8,
    pub alignment: u8,
    /// Set if it can go by [rows](super::rows). The lanes of `index` are then not filled in.
    pub rows: Option<RowIndex>,
}

/// The index of an access in which each half of a warp moves a row of words, or reads one word.
pub struct RowIndex {
    pub compact: Option<Slot>,
    pub is_broadcast: bool,
    pub words_per_step: u32,

    /// For when the access must go lane by lane after all.
    pub expansion: Option<Expansion>,
}

pub struct PredicateStep {
    pub predicate: Predicate<Slot, Truth>,
    /// The compact form of the register that it writes.
    pub dst: Slot,
}

pub struct LoadStep {
    pub place: Place,
    pub parts: Vec<(Leaf, Target)>,
}

pub struct StoreStep {
    pub place: Place,
    pub parts: Vec<(Leaf, Slot)>,
}

/// An atomic whose result nothing uses.
pub struct AtomicStep {
    pub place: Place,
    pub op: BinaryOp,
    pub scalar: Scalar,
    pub operand: Slot,
}

pub struct CollectiveStep {
    pub call: Collective,
    pub dst: Target,
    pub mask: Option<Slot>,
    pub value: Slot,
    pub lane: Option<Slot>,
}

pub enum Exit {
    Next,
    Branch {
        test: Truth,
        target: BlockId,
    },
    Switch {
        value: Slot,
        cases: Vec<(u64, BlockId)>,
        default: BlockId,
    },
    Jump(BlockId),
    Repeat {
        top: BlockId,
        /// `None` if memory may decide the loop too.
        deciding: Option<Vec<Deciding>>,
    },
    /// The back edge of a loop that no thread can leave once it has gone round.
    RepeatForEver,
    Return,
}

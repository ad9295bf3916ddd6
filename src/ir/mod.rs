//! Warp-wide register instructions. This page is their specification.
//!
//! - A kernel is one flat list, in the order of its source, with every call inlined. So a program counter also tells
//!   the call stack, and every branch but [`Op::Repeat`] goes forwards.
//! - A [`Reg`] holds 32 or 64 bits for each lane. An instruction writes only the lanes that are active.
//! - Lanes rejoin where the source's structure ends. [`Op::Join`] closes a region: lanes that reach it wait for the
//!   lanes that are still inside, unless those cannot run.
//! - Arithmetic is done in the six types of four and eight bytes. Narrower integers are kept extended to 32 bits.
//! - A pointer is 64 bits that name an allocation and an offset in it. Only accesses are checked.

mod lower;
mod operands;
mod print;
mod uniform;

use std::sync::Arc;

use crate::lang::builtins::{AtomicOp, FenceScope, Party, Query, Rounding, WarpOp};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::lang::tree::{SiteId, VariableId};
use crate::lang::types::{Leaf, Type};
use crate::source::Span;
pub use lower::lower;
pub use print::print;
pub use uniform::warp_calls_are_block_wide;

pub type Pc = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

impl Reg {
    const WIDE: u32 = 1 << 31;
    const FIXED: u32 = 1 << 30;

    /// Its place among the registers of its width.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !(Self::WIDE | Self::FIXED)) as usize
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.0 & Self::WIDE != 0
    }

    /// Set before the kernel starts, the same in every lane, and never written.
    #[inline(always)]
    pub fn is_fixed(self) -> bool {
        self.0 & Self::FIXED != 0
    }
}

/// `base + index * scale + offset`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub base: Reg,
    pub index: Option<(Reg, Scalar)>,
    pub scale: i64,
    pub offset: i64,
}

/// One load or store, of 1 to 16 bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub address: Address,
    pub bytes: u8,
    pub alignment: u8,
    /// The scalars within those bytes, and their registers.
    pub parts: Vec<(Leaf, Reg)>,
    pub volatile: bool,
    /// A loop may be waiting for this value to change.
    pub polled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atomic {
    pub op: AtomicOp,
    /// The threads to which it is atomic.
    pub scope: FenceScope,
    pub scalar: Scalar,
    pub address: Address,
    pub dst: Reg,
    pub operand: Reg,
    /// What a compare-and-swap looks for.
    pub expected: Option<Reg>,
    pub polled: bool,
    /// Nothing uses its result.
    pub dropped: bool,
}

impl Atomic {
    /// Whether it adds to a 32-bit integer.
    pub fn counts(&self) -> bool {
        self.op == AtomicOp::Combine(BinaryOp::Add)
            && matches!(self.scalar, Scalar::I32 | Scalar::U32)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Barrier {
    pub flags: Reg,
    /// `(dst, predicate)`
    pub count: Option<(Reg, Reg)>,
    /// The [`Op::Lap`] counters of the loops around it.
    pub laps: Vec<Reg>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Collective {
    pub op: WarpOp,
    pub party: Party,
    pub scalar: Scalar,
    pub dst: Reg,
    pub mask: Option<Reg>,
    pub value: Reg,
    pub lane: Option<Reg>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BranchKind {
    If,
    Loop,
    /// Inside an expression.
    Operand,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JumpKind {
    OverElse,
    Break,
    Continue,
    Return,
}

#[derive(Clone, Debug, PartialEq)]
// A plain tag is quicker to dispatch on than one hidden in a field.
#[repr(u8)]
pub enum Op {
    // Marks, which are not issued as instructions.
    Statement(SiteId),
    /// Ends the region that starts at `start`.
    Join {
        start: Pc,
    },
    /// A variable comes into scope with no value.
    Undefine(Box<[Reg]>),
    UndefineMemory(Reg),
    /// Every thread of the block must come here equally often, with the same value.
    Agree(Reg),
    /// Counts the iterations of a loop that holds a barrier.
    Lap {
        counter: Reg,
        reset: bool,
    },

    Move {
        dst: Reg,
        src: Reg,
    },
    Unary {
        op: UnaryOp,
        scalar: Scalar,
        dst: Reg,
        a: Reg,
    },
    Binary {
        op: BinaryOp,
        scalar: Scalar,
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Compare {
        op: CompareOp,
        scalar: Scalar,
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Convert {
        from: Scalar,
        to: Scalar,
        dst: Reg,
        a: Reg,
    },
    Round {
        from: Scalar,
        to: Scalar,
        saturate: bool,
        rounding: Rounding,
        dst: Reg,
        a: Reg,
    },
    Select {
        dst: Reg,
        test: Reg,
        yes: Reg,
        no: Reg,
    },
    Math {
        function: &'static MathFunction,
        scalar: Scalar,
        dst: Reg,
        arguments: [Reg; 3],
    },
    Query {
        query: Query,
        dst: Reg,
        axis: Reg,
    },
    Address {
        dst: Reg,
        address: Box<Address>,
    },

    Load(Box<Access>),
    Store(Box<Access>),
    /// Zeroes the private allocation that the register points to.
    Clear(Reg),
    Atomic(Box<Atomic>),
    /// With its flags.
    Fence(FenceScope, Reg),
    Barrier(Box<Barrier>),
    Collective(Box<Collective>),
    Print(Box<[(Type, Vec<Reg>)]>),
    Assert(Reg),

    /// Lanes whose `test` is 0 go to `target`.
    Branch {
        test: Reg,
        target: Pc,
        kind: BranchKind,
    },
    Switch {
        value: Reg,
        cases: Box<[(u64, Pc)]>,
        default: Pc,
    },
    Jump {
        target: Pc,
        kind: JumpKind,
    },
    /// A loop's way back. A loop that polls memory lists the registers that decide what it does.
    Repeat {
        target: Pc,
        deciding: Option<Box<[Reg]>>,
    },
    /// `early` for a `return` before the kernel's end.
    Exit {
        early: bool,
    },
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// In the user's text, even for code from the library.
    pub span: Span,
    pub site: Option<SiteId>,
    /// The scalar variable that holds a new value after it, and its register.
    pub assigns: Option<(VariableId, Reg)>,
}

/// What a fixed register holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fixed {
    Bits(u64),
    /// One scalar of a kernel's argument.
    Argument {
        index: usize,
        offset: u64,
        scalar: Scalar,
    },
    /// The address of a variable in shared, global or constant memory.
    Variable(VariableId),
    /// The address of one of [`Kernel::private`].
    Private(usize),
    Text(Arc<[u8]>),
}

/// Memory that each thread has a copy of.
#[derive(Clone, Debug)]
pub struct PrivateObject {
    pub variable: Option<VariableId>,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub ops: Vec<Op>,
    pub origins: Vec<Origin>,
    /// How many narrow and wide registers there are.
    pub registers: [u32; 2],
    pub fixed: Vec<(Reg, Fixed)>,
    pub private: Vec<PrivateObject>,
}

impl Kernel {
    /// Whether one of its loops may wait for memory to change: by itself, or as one thread reads and tells the others.
    pub fn polls(&self) -> bool {
        let listens = |op: &Op| {
            matches!(op, Op::Atomic(atomic) if !atomic.dropped)
                || matches!(op, Op::Load(access) if access.volatile)
        };
        let mut last_listener = None;
        let mut last_meeting = None;
        for (op, pc) in self.ops.iter().zip(0..) {
            if listens(op) {
                last_listener = Some(pc);
            }
            if matches!(op, Op::Barrier(_) | Op::Collective(_)) {
                last_meeting = Some(pc);
            }
            if let Op::Repeat { target, deciding } = op {
                let start = Some(*target);
                if deciding.is_some() || (last_listener >= start && last_meeting >= start) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether the value that the load at `pc` gives soon reaches a register that `uses` takes, through the
    /// instructions that `carries` names.
    pub fn load_reaches(
        &self,
        pc: Pc,
        carries: impl Fn(&Op) -> bool,
        uses: impl Fn(&Op) -> Option<Reg>,
    ) -> bool {
        let mut holders = self.ops[pc as usize].writes();
        matches!(self.ops[pc as usize], Op::Load(_))
            && self.ops[pc as usize + 1..].iter().take(100).any(|op| {
                let (is_used, written) = (
                    uses(op).is_some_and(|reg| holders.contains(&reg)),
                    op.writes(),
                );
                let is_carried = carries(op) && op.reads().iter().any(|reg| holders.contains(reg));
                holders.retain(|reg| !written.contains(reg));
                holders.extend(written.into_iter().filter(|_| is_carried));
                is_used
            })
    }

    /// The statement that a lane at `pc` is in or comes to next, if any is left.
    pub fn site_at(&self, mut pc: Pc) -> Option<SiteId> {
        // An empty endless loop would otherwise be followed for ever.
        for _ in 0..self.ops.len() {
            pc = match &self.ops[pc as usize] {
                Op::Statement(site) => return Some(*site),
                Op::Exit { .. } => return None,
                Op::Jump { target, .. } | Op::Repeat { target, .. } => *target,
                op if op.is_mark() => pc + 1,
                _ if self.origins[pc as usize].site.is_none() => pc + 1,
                _ => break,
            };
        }
        self.origins[pc as usize].site
    }

    /// The first instruction from `pc` on that is no mark. A kernel ends in one.
    pub fn next_instruction(&self, pc: Pc) -> Pc {
        pc + self.ops[pc as usize..]
            .iter()
            .take_while(|op| op.is_mark())
            .count() as Pc
    }

    pub fn span(&self, pc: Pc) -> Span {
        self.origins[pc as usize].span
    }
}

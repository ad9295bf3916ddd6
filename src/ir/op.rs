//! The instruction set.

use super::register::Reg;
use crate::lang::builtins::{AtomicOp, FenceScope, Party, Query, Rounding, WarpOp};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::lang::tree::SiteId;
use crate::lang::types::{Leaf, Type};

/// A program counter: an index into a kernel's ops.
pub type Pc = u32;

/// An instruction, or a *mark*, which annotates the code and is never issued.
///
/// `dst` is the register that is written, and `scalar` is the type that the operands are read as.
#[derive(Clone, Debug, PartialEq)]
// A plain tag is quicker to dispatch on than one hidden in a field.
#[repr(u8)]
pub enum Op {
    // Marks.
    /// A statement of the user's starts here.
    Statement(SiteId),
    /// Ends the region that starts at `start`.
    Join {
        start: Pc,
    },
    /// A variable in these registers comes into scope with no value.
    Undefine(Box<[Reg]>),
    /// The same for the private object that the register points to.
    UndefineMemory(Reg),
    /// Every thread of the block must come here equally often, with the same value.
    Agree(Reg),
    /// Counts an iteration of a loop that holds a barrier, or with `reset` starts the count at 0.
    Lap {
        counter: Reg,
        reset: bool,
    },

    // Instructions that only compute.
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
    /// Gives 1 or 0.
    Compare {
        op: CompareOp,
        scalar: Scalar,
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    /// Converts as a C cast does.
    Convert {
        from: Scalar,
        to: Scalar,
        dst: Reg,
        a: Reg,
    },
    /// Converts as OpenCL's `convert_T_sat_rte` and its like do.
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
    /// A function of fewer than three arguments has its last one repeated.
    Math {
        function: &'static MathFunction,
        scalar: Scalar,
        dst: Reg,
        arguments: [Reg; 3],
    },
    /// Reads a special register, such as the thread's index along `axis`.
    Query {
        query: Query,
        dst: Reg,
        axis: Reg,
    },
    /// Works out a pointer, and touches no memory.
    Address {
        dst: Reg,
        address: Box<Address>,
    },

    // Instructions that touch memory, other lanes or the outside.
    Load(Box<Access>),
    Store(Box<Access>),
    /// Zeroes the private object that the register points to.
    Clear(Reg),
    Atomic(Box<Atomic>),
    /// The register holds the flags that say which kinds of memory it orders.
    Fence(FenceScope, Reg),
    Barrier(Box<Barrier>),
    Collective(Box<Collective>),
    /// Calls `printf` with arguments of these types in these registers.
    Print(Box<[(Type, Vec<Reg>)]>),
    Assert(Reg),

    // Control flow.
    /// Lanes whose `test` is 0 go to `target`.
    Branch {
        test: Reg,
        target: Pc,
        kind: BranchKind,
    },
    /// Each lane goes to the case whose bits equal its `value`.
    Switch {
        value: Reg,
        cases: Box<[(u64, Pc)]>,
        default: Pc,
    },
    Jump {
        target: Pc,
        kind: JumpKind,
    },
    /// A loop's back edge. A loop that polls memory lists the registers that decide what it does: if an iteration
    /// changes none of them, the loop is spinning.
    Repeat {
        target: Pc,
        deciding: Option<Box<[Reg]>>,
    },
    /// `early` for a `return` before the kernel's end.
    Exit {
        early: bool,
    },
}

/// The byte at `base + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub base: Reg,
    /// With the type that says how to extend it to 64 bits.
    pub index: Option<(Reg, Scalar)>,
    pub scale: i64,
    pub offset: i64,
    /// The array that is indexed, if it lies inside a struct. An index can leave it and still be in the allocation.
    pub member: Option<MemberArray>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemberArray {
    /// In bytes from the address's base.
    pub start: i64,
    pub length: u32,
    pub element_bytes: u32,
}

/// One load or store.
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

/// A read-modify-write of one scalar, which gives the old value.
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
    /// A loop may be waiting for this value to change.
    pub polled: bool,
    /// Nothing uses its result.
    pub dropped: bool,
}

/// A barrier for the whole block, or for some of its warps.
#[derive(Clone, Debug, PartialEq)]
pub struct Barrier {
    /// Says which kinds of memory it orders.
    pub flags: Reg,
    /// `(dst, predicate)`, where it also counts the threads whose predicate is true.
    pub count: Option<(Reg, Reg)>,
    /// The [`Op::Lap`] counters of the loops around it, which show whether threads meet in the same iteration.
    pub laps: Vec<Reg>,
    /// `None` for barrier 0 with the whole block, which is what `__syncthreads` is.
    pub named: Option<NamedBarrier>,
}

/// PTX's `bar.sync id, threads` or `bar.arrive id, threads`. Both operands are the same in every lane.
///
/// Each warp that comes counts as a whole warp's threads. When `threads` have come, those that wait go on, and the count
/// starts again. A warp that has exited never counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NamedBarrier {
    /// Which of the block's 16 barriers it is.
    pub id: Reg,
    /// A multiple of the warp size.
    pub threads: Reg,
    /// False for `bar.arrive`, which counts the warp and lets it go on.
    pub waits: bool,
}

/// A warp function, such as a vote or a shuffle, in which lanes exchange values.
#[derive(Clone, Debug, PartialEq)]
pub struct Collective {
    pub op: WarpOp,
    pub party: Party,
    /// The type of `value`.
    pub scalar: Scalar,
    pub dst: Reg,
    /// The lanes that take part, if the call names them.
    pub mask: Option<Reg>,
    pub value: Reg,
    /// The lane that a shuffle reads.
    pub lane: Option<Reg>,
}

/// The construct that a conditional branch was made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BranchKind {
    If,
    /// A loop's test, which leaves the loop.
    Loop,
    /// `?:`, `&&` or `||`, inside an expression.
    Operand,
}

/// The construct that a jump was made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JumpKind {
    /// From the end of an `if`'s first arm.
    OverElse,
    Break,
    Continue,
    /// From an inlined function. A kernel's own `return` is an [`Op::Exit`].
    Return,
}

impl Op {
    /// Whether it only annotates the code, and costs nothing.
    #[inline(always)]
    pub fn is_mark(&self) -> bool {
        matches!(
            self,
            Op::Statement(_)
                | Op::Join { .. }
                | Op::Undefine(_)
                | Op::UndefineMemory(_)
                | Op::Lap { .. }
                | Op::Agree(_)
        )
    }

    /// Where a load, store or atomic goes, and how many bytes it moves.
    pub fn access(&self) -> Option<(&Address, u8)> {
        match self {
            Op::Load(access) | Op::Store(access) => Some((&access.address, access.bytes)),
            Op::Atomic(atomic) => Some((&atomic.address, atomic.scalar.size() as u8)),
            _ => None,
        }
    }

    /// Where it can send lanes, other than on to the next op. A `switch`'s default comes last.
    pub fn targets(&self) -> Vec<Pc> {
        match self {
            Op::Branch { target, .. } | Op::Jump { target, .. } | Op::Repeat { target, .. } => {
                vec![*target]
            }
            Op::Switch { cases, default, .. } => {
                let labels = cases.iter().map(|(_, target)| *target);
                labels.chain([*default]).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Address {
    /// The byte that `pointer` points to.
    pub(super) fn of(pointer: Reg) -> Address {
        Address {
            base: pointer,
            index: None,
            scale: 0,
            offset: 0,
            member: None,
        }
    }

    /// The element of its member array that an access of `bytes` reaches, if the array has none such.
    /// `index` has been extended to 64 bits.
    #[inline]
    pub fn element_outside_member(&self, index: u64, bytes: u8) -> Option<i64> {
        let member = self.member?;
        let from_base = (index as i64)
            .wrapping_mul(self.scale)
            .wrapping_add(self.offset);
        let first = from_base.wrapping_sub(member.start);
        let last = first.wrapping_add(i64::from(bytes) - 1);
        let element_bytes = i64::from(member.element_bytes);
        let inside = 0..i64::from(member.length) * element_bytes;
        let outside = [first, last]
            .into_iter()
            .find(|byte| !inside.contains(byte))?;
        Some(outside.div_euclid(element_bytes))
    }

    pub(super) fn plus(self, bytes: i64) -> Address {
        Address {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

impl Access {
    /// The size of a `float4`, which is the most that a GPU moves for one lane at once.
    pub const MAX_BYTES: u64 = 16;
}

impl Atomic {
    /// Whether it adds to a 32-bit integer.
    pub fn counts(&self) -> bool {
        self.op == AtomicOp::Combine(BinaryOp::Add)
            && matches!(self.scalar, Scalar::I32 | Scalar::U32)
    }
}

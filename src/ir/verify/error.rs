//! The ways in which a kernel can break the IR's rules.

use crate::ir::{Pc, Reg, Width};
use crate::lang::scalar::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum VerifyError {
    #[error("there are {ops} ops but {origins} origins")]
    OriginsOutOfStep { ops: usize, origins: usize },
    #[error("the last op is no exit")]
    NoFinalExit,
    #[error("the fixed register {reg} {fault}")]
    Fixed { reg: Reg, fault: FixedFault },
    #[error("op {pc} {fault}")]
    Op { pc: Pc, fault: OpFault },
}

/// What is wrong with an entry in a kernel's list of fixed registers.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum FixedFault {
    #[error("is not marked as fixed")]
    NotMarked,
    #[error("is past the kernel's count of registers")]
    OutOfRange,
    #[error("is given two values")]
    ListedTwice,
    #[error("has the wrong width for its value")]
    WrongWidth,
    #[error("points to a private object that does not exist")]
    NoSuchObject,
}

/// What is wrong with one op.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum OpFault {
    #[error("ends a region that starts after it, at {start}")]
    RegionStartsLater { start: Pc },
    #[error("ends a region that starts inside the one that ends at {other_join}")]
    RegionsOverlap { other_join: Pc },
    #[error("goes to {0}, which is past the end")]
    TargetOutOfRange(Pc),
    #[error("goes back to {0}, and is no loop's back edge")]
    TargetNotAhead(Pc),
    #[error("repeats from {0}, which is not the start of the region that it is in")]
    TargetNotLoopTop(Pc),
    #[error("goes to {0}, which is not the join of a region around it")]
    TargetNotEnclosingJoin(Pc),
    #[error("has a case at {0}, which is no join")]
    CaseNotJoin(Pc),
    #[error("goes to {0}, in the middle of a region")]
    TargetInsideRegion(Pc),
    #[error("goes to {0}, past the end of its own region")]
    TargetPastOwnRegion(Pc),
    #[error("can split a warp, but starts no region in which it rejoins")]
    StartsNoRegion,

    #[error("names {0}, which is past the kernel's count of registers")]
    RegisterOutOfRange(Reg),
    #[error("names {0} as fixed, but the kernel gives it no value")]
    FixedWithoutValue(Reg),
    #[error("names {0} as an ordinary register, but it is a fixed one")]
    FixedNotMarked(Reg),
    #[error("writes the fixed register {0}")]
    WritesFixed(Reg),
    #[error("is said to assign a variable in {0}, which it does not write")]
    AssignsUnwritten(Reg),

    #[error("has {reg} where it needs a {needed} register")]
    WrongWidth { reg: Reg, needed: Width },
    #[error("computes in `{}`, which is narrower than a register", .0.name())]
    NarrowArithmetic(Scalar),
    #[error("has an operand that its operation does not take, or lacks one that it does")]
    WrongOperands,

    #[error("moves {bytes} bytes at once")]
    AccessSize { bytes: u64 },
    #[error("has an alignment of {0}, which is no power of two")]
    AccessAlignment(u8),
    #[error("moves no values")]
    AccessWithoutParts,
    #[error("moves {bytes} bytes, but has a part that ends at byte {end}")]
    PartOutsideAccess { end: u64, bytes: u64 },
}

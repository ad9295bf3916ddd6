//! PTX's names for types, operations and special registers.

use crate::ir::Reg;
use crate::lang::builtins::{AtomicOp, Query, WarpOp};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp};

pub fn type_suffix(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "s8",
        Scalar::Bool | Scalar::U8 => "u8",
        Scalar::I16 => "s16",
        Scalar::U16 => "u16",
        Scalar::I32 => "s32",
        Scalar::U32 => "u32",
        Scalar::I64 => "s64",
        Scalar::U64 => "u64",
        Scalar::F16 => "f16",
        Scalar::BF16 => "bf16",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

/// The suffix of an instruction that moves a register's bits whatever their type.
pub fn bits_suffix(reg: Reg) -> &'static str {
    if reg.is_wide() { "b64" } else { "b32" }
}

pub fn unary(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Negate => "neg",
        UnaryOp::Complement => "not",
    }
}

pub fn binary(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "add",
        BinaryOp::Subtract => "sub",
        BinaryOp::Multiply => "mul",
        BinaryOp::Divide => "div",
        BinaryOp::Remainder => "rem",
        BinaryOp::And => "and",
        BinaryOp::Or => "or",
        BinaryOp::Xor => "xor",
        BinaryOp::ShiftLeft | BinaryOp::ShiftLeftClamped => "shl",
        BinaryOp::ShiftRight | BinaryOp::ShiftRightClamped => "shr",
        BinaryOp::Min => "min",
        BinaryOp::Max => "max",
    }
}

pub fn comparison(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Equal => "eq",
        CompareOp::NotEqual => "ne",
        CompareOp::Less => "lt",
        CompareOp::LessOrEqual => "le",
        CompareOp::Greater => "gt",
        CompareOp::GreaterOrEqual => "ge",
    }
}

pub fn atomic(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Combine(op) => binary(op),
        AtomicOp::Exchange => "exch",
        AtomicOp::CompareExchange => "cas",
        AtomicOp::WrappingIncrement => "inc",
        AtomicOp::WrappingDecrement => "dec",
    }
}

pub fn warp_function(op: WarpOp) -> String {
    match op {
        WarpOp::Sync => "bar.warp.sync".into(),
        WarpOp::Ballot => "vote.sync.ballot".into(),
        WarpOp::Match => "match.any.sync".into(),
        WarpOp::Shuffle => "shfl.sync.idx".into(),
        WarpOp::Reduce(op) => format!("redux.sync.{}", binary(op)),
        WarpOp::Scan { op, .. } => format!("scan.sync.{}", binary(op)),
    }
}

/// Where PTX has no register for a query, the name is made up in its style.
pub fn special_register(query: Query) -> &'static str {
    match query {
        Query::ThreadIndex => "%tid",
        Query::BlockIndex => "%ctaid",
        Query::BlockSize => "%ntid",
        Query::GridSize => "%nctaid",
        Query::GlobalIndex => "%gid",
        Query::GlobalSize => "%ngid",
        Query::Dimensions => "%ndim",
        Query::Lane => "%laneid",
        Query::WarpIndex => "%warpid",
        Query::WarpSize => "%warpsize",
        Query::LanesInWarp => "%nlaneid",
        Query::WarpCount => "%nwarpid",
        Query::Clock => "%clock",
        Query::Multiprocessor => "%smid",
    }
}

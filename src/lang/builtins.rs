//! The one table of built-ins that the simulator and the device printer implement.
//!
//! All others are written in terms of these, in `cl/library/`. Names that start with `__ws_` exist for that alone.

use super::Dialect;
use super::math::{MATH, MathFunction};
use super::scalar::{BinaryOp, Scalar};
use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    Math(&'static MathFunction),
    /// Gives a `uint`, and takes a dimension if it has several.
    Query(Query),
    /// `(pointer, operand)`, or `(pointer, expected, operand)`. Gives the old value.
    Atomic(AtomicOp, FenceScope),
    /// `(flags)`, or `(predicate)` where it counts the threads for which that holds.
    Barrier {
        counts: bool,
    },
    /// `(flags)`
    Fence(FenceScope),
    /// `(mask, value, lane)`: the mask only for a masked party, the lane only for a shuffle.
    Warp(WarpOp, Party),
    /// `convert_T_sat_rte`, where that differs from a cast.
    Convert {
        saturate: bool,
        rounding: Rounding,
    },
    /// `(if_false, if_true, condition)`, by each component's top bit for vectors.
    Select,
    /// `(pointer)`: a vector that need only be aligned like its components.
    VectorLoad,
    /// `(vector, pointer)`
    VectorStore,
    Printf,
    Assert,
    /// `(value)`: every thread of the block must come here equally often, with the same value.
    Agree,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    ThreadIndex,
    BlockIndex,
    BlockSize,
    GridSize,
    GlobalIndex,
    GlobalSize,
    Dimensions,
    Lane,
    WarpIndex,
    WarpSize,
    /// Fewer than the warp size in a block's last warp.
    LanesInWarp,
    WarpCount,
}

impl Query {
    pub const ALL: [(Query, &str); 12] = [
        (Query::ThreadIndex, "get_local_id"),
        (Query::BlockIndex, "get_group_id"),
        (Query::BlockSize, "get_local_size"),
        (Query::GridSize, "get_num_groups"),
        (Query::GlobalIndex, "get_global_id"),
        (Query::GlobalSize, "get_global_size"),
        (Query::Dimensions, "get_work_dim"),
        (Query::Lane, "get_sub_group_local_id"),
        (Query::WarpIndex, "get_sub_group_id"),
        (Query::WarpSize, "get_max_sub_group_size"),
        (Query::LanesInWarp, "get_sub_group_size"),
        (Query::WarpCount, "get_num_sub_groups"),
    ];

    pub fn opencl_name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn has_dimension(self) -> bool {
        (self as usize) < Query::Dimensions as usize
    }

    pub fn concerns_warps(self) -> bool {
        (self as usize) > Query::Dimensions as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomicOp {
    Combine(BinaryOp),
    Exchange,
    CompareExchange,
    /// CUDA's `atomicInc` and `atomicDec`, which wrap at the operand.
    WrappingIncrement,
    WrappingDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FenceScope {
    Block,
    Device,
}

pub const LOCAL_FENCE: u32 = 1;
pub const GLOBAL_FENCE: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WarpOp {
    /// The value is the fence flags.
    Sync,
    /// The lanes of the party whose value is not 0, as a `ulong`.
    Ballot,
    /// The lanes of the party that hold the same value, as a `ulong`.
    Match,
    /// The value of the lane that the operand names.
    Shuffle,
    Reduce(BinaryOp),
    Scan {
        op: BinaryOp,
        inclusive: bool,
    },
}

/// Which lanes take part in a warp operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Party {
    /// Those that the mask names, which wait for each other.
    Masked,
    /// Every lane of the warp must.
    Whole,
    /// Those that happen to be active.
    Active,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

impl Rounding {
    pub const ALL: [(Rounding, &str); 4] = [
        (Rounding::Nearest, "rte"),
        (Rounding::Zero, "rtz"),
        (Rounding::Up, "rtp"),
        (Rounding::Down, "rtn"),
    ];
}

/// What a built-in name means, before its arguments are typed.
#[derive(Clone, Debug)]
pub enum Builtin {
    /// With the type that CUDA's `sinf` and the like insist on.
    Math(&'static MathFunction, Option<Scalar>),
    /// With the type of the result.
    Query(Query, Scalar),
    /// With the operand, if the name implies it.
    Atomic(AtomicOp, FenceScope, Option<i32>),
    Convert(Type, bool, Option<Rounding>),
    Reinterpret(Type),
    VectorLoad(u8),
    VectorStore(u8),
    Plain(Intrinsic),
    Generic(Generic),
}

/// Lets the library's templates work with a vector type that they cannot name.
#[derive(Clone, Copy, Debug)]
pub enum Generic {
    /// `(model, value)`: converts to the model's type.
    Cast,
    /// `(model, value)`: the same bits, in the model's type.
    Reinterpret,
    /// `(model, scalar)`: a vector as long as the model.
    Splat,
    /// `(value)`: the same bits, as unsigned integers.
    Bits,
    /// `(value)`: how many components it has.
    Length,
    /// `(anything...)`: stands for the work that a fragment leaves out. Gives its first number, or 1.
    Work,
}

const COMBINERS: [(&str, BinaryOp); 8] = [
    ("add", BinaryOp::Add),
    ("sub", BinaryOp::Subtract),
    ("mul", BinaryOp::Multiply),
    ("min", BinaryOp::Min),
    ("max", BinaryOp::Max),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
];

pub fn combiner_name(op: BinaryOp) -> &'static str {
    COMBINERS
        .iter()
        .find(|(_, each)| *each == op)
        .map_or("", |(name, _)| name)
}

fn combiner(name: &str) -> Option<BinaryOp> {
    COMBINERS
        .iter()
        .find(|(each, _)| *each == name)
        .map(|(_, op)| *op)
}

pub fn lookup(name: &str, dialect: Dialect) -> Option<Builtin> {
    match (name, dialect) {
        ("printf", _) => Some(Builtin::Plain(Intrinsic::Printf)),
        ("assert", _) => Some(Builtin::Plain(Intrinsic::Assert)),
        _ if name.starts_with("__ws_") => private(&name[5..]).or_else(|| opencl(&name[5..])),
        (_, Dialect::OpenCl) => opencl(name),
        (_, Dialect::Cuda) => cuda(name),
    }
}

/// Names to suggest for a misspelt one.
pub fn common_names(dialect: Dialect) -> Vec<String> {
    let others = "barrier atomic_add atomic_sub atomic_inc atomic_dec atomic_min atomic_max atomic_xchg atomic_cmpxchg \
        select printf assert atomicAdd atomicSub atomicMin atomicMax atomicExch atomicCAS";
    let names = others
        .split_whitespace()
        .chain(Query::ALL.iter().map(|(_, name)| *name))
        .map(String::from);
    let math = MATH
        .iter()
        .flat_map(|function| [function.name.to_string(), format!("{}f", function.name)]);
    let variables = CUDA_VARIABLES
        .iter()
        .filter(|_| dialect == Dialect::Cuda)
        .map(|(name, _)| name.to_string());
    names
        .chain(math)
        .filter(|name| lookup(name, dialect).is_some())
        .chain(variables)
        .collect()
}

pub const CUDA_VARIABLES: [(&str, Query); 5] = [
    ("threadIdx", Query::ThreadIndex),
    ("blockIdx", Query::BlockIndex),
    ("blockDim", Query::BlockSize),
    ("gridDim", Query::GridSize),
    ("warpSize", Query::WarpSize),
];

/// `__ws_masked_shuffle`, `__ws_whole_reduce_add` and so on.
fn private(name: &str) -> Option<Builtin> {
    let warp = |party: Party, operation: &str| {
        let op = match operation.split_once('_').unwrap_or((operation, "")) {
            ("sync", _) => WarpOp::Sync,
            ("ballot", _) => WarpOp::Ballot,
            ("match", _) => WarpOp::Match,
            ("shuffle", _) => WarpOp::Shuffle,
            ("reduce", op) => WarpOp::Reduce(combiner(op)?),
            (scan, op) => WarpOp::Scan {
                op: combiner(op)?,
                inclusive: scan == "inclusive",
            },
        };
        Some(Intrinsic::Warp(op, party))
    };
    let generics = [
        ("cast", Generic::Cast),
        ("reinterpret", Generic::Reinterpret),
        ("splat", Generic::Splat),
        ("bits", Generic::Bits),
        ("length", Generic::Length),
        ("work", Generic::Work),
    ];
    if let Some((_, generic)) = generics.into_iter().find(|(each, _)| *each == name) {
        return Some(Builtin::Generic(generic));
    }
    Some(Builtin::Plain(match name.split_once('_')? {
        ("masked", operation) => warp(Party::Masked, operation)?,
        ("whole", operation) => warp(Party::Whole, operation)?,
        ("active", operation) => warp(Party::Active, operation)?,
        ("barrier", "count") => Intrinsic::Barrier { counts: true },
        ("must", "agree") => Intrinsic::Agree,
        ("fence", "block") => Intrinsic::Fence(FenceScope::Block),
        ("fence", "device") => Intrinsic::Fence(FenceScope::Device),
        _ => return None,
    }))
}

fn opencl(name: &str) -> Option<Builtin> {
    let length = |digits: &str| {
        digits
            .parse()
            .ok()
            .filter(|length| [2, 3, 4, 8, 16].contains(length))
    };
    let atomic =
        |op: AtomicOp, operand: Option<i32>| Builtin::Atomic(op, FenceScope::Device, operand);
    if let Some(&(query, _)) = Query::ALL.iter().find(|(_, each)| *each == name) {
        return Some(Builtin::Query(
            query,
            if query.has_dimension() {
                Scalar::U64
            } else {
                Scalar::U32
            },
        ));
    }
    Some(match name.split_once('_').unwrap_or((name, "")) {
        ("barrier", "") => Builtin::Plain(Intrinsic::Barrier { counts: false }),
        ("select", "") => Builtin::Plain(Intrinsic::Select),
        ("as", ty) => Builtin::Reinterpret(Type::from_opencl_name(ty)?),
        ("convert", rest) => conversion(rest)?,
        ("native" | "half", function) => Builtin::Math(MathFunction::named(function)?, None),
        ("atomic" | "atom", "inc") => atomic(AtomicOp::Combine(BinaryOp::Add), Some(1)),
        ("atomic" | "atom", "dec") => atomic(AtomicOp::Combine(BinaryOp::Subtract), Some(1)),
        ("atomic" | "atom", "xchg") => atomic(AtomicOp::Exchange, None),
        ("atomic" | "atom", "cmpxchg") => atomic(AtomicOp::CompareExchange, None),
        ("atomic" | "atom", op) if op != "mul" => atomic(AtomicOp::Combine(combiner(op)?), None),
        _ if name.starts_with("vload") => Builtin::VectorLoad(length(&name[5..])?),
        _ if name.starts_with("vstore") => Builtin::VectorStore(length(&name[6..])?),
        _ => Builtin::Math(MathFunction::named(name)?, None),
    })
}

/// `int4_sat_rte`
fn conversion(name: &str) -> Option<Builtin> {
    let mut words = name.split('_').peekable();
    let ty = Type::from_opencl_name(words.next()?)?;
    let saturate = words.next_if_eq(&"sat").is_some();
    let rounding = Rounding::ALL
        .into_iter()
        .find(|(_, suffix)| words.next_if_eq(suffix).is_some());
    words.next().is_none().then_some(Builtin::Convert(
        ty,
        saturate,
        rounding.map(|(rounding, _)| rounding),
    ))
}

fn cuda(name: &str) -> Option<Builtin> {
    const OPENCL_ONLY: &str =
        "clamp mix step smoothstep sign mad degrees radians pown powr rootn maxmag minmag";
    if let Some(operation) = name.strip_prefix("atomic") {
        let op = match operation
            .trim_end_matches("_block")
            .trim_end_matches("_system")
        {
            "Exch" => AtomicOp::Exchange,
            "CAS" => AtomicOp::CompareExchange,
            "Inc" => AtomicOp::WrappingIncrement,
            "Dec" => AtomicOp::WrappingDecrement,
            op @ ("Add" | "Sub" | "Min" | "Max" | "And" | "Or" | "Xor") => {
                AtomicOp::Combine(combiner(&op.to_lowercase())?)
            }
            _ => return None,
        };
        let scope = if operation.ends_with("_block") {
            FenceScope::Block
        } else {
            FenceScope::Device
        };
        return Some(Builtin::Atomic(op, scope, None));
    }
    let named = |name: &str| {
        let name = match name {
            "nearbyint" => "rint",
            "scalbn" => "ldexp",
            _ => name,
        };
        MathFunction::named(name).filter(|function| {
            function.takes_floats() && !OPENCL_ONLY.split(' ').any(|each| each == name)
        })
    };
    let single = || {
        named(name.trim_start_matches("__").strip_suffix('f')?)
            .map(|function| Builtin::Math(function, Some(Scalar::F32)))
    };
    named(name)
        .map(|function| Builtin::Math(function, None))
        .or_else(single)
}

//! The names of the built-ins: a row for each single one, and a rule for each family such as `convert_int4_sat`.

use strum::VariantNames;

use super::intrinsic::{
    AtomicOp, FenceScope, Intrinsic, Party, Query, Requirement, Rounding, WarpOp,
};
use crate::lang::Dialect;
use crate::lang::math::{MATH, MathFunction};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::types::{Type, vector_length};

/// With this before it, any of OpenCL's built-ins can be called in either dialect, and no user's function hides it.
pub const LIBRARY_PREFIX: &str = "__ws_";

/// What a built-in name means, before its arguments are typed.
#[derive(Clone, Debug, PartialEq)]
pub enum Builtin {
    Math {
        function: &'static MathFunction,
        /// The type that CUDA's `sinf` and the like convert their arguments to.
        forced: Option<Scalar>,
    },
    Query(Query),
    Atomic {
        op: AtomicOp,
        scope: FenceScope,
        /// The operand that the name implies, as `atomic_inc` implies 1.
        implied: Option<i32>,
    },
    Convert {
        to: Type,
        saturate: bool,
        rounding: Option<Rounding>,
    },
    /// `as_float` and the like.
    Reinterpret(Type),
    /// `vload4` and the like, with the vector's length.
    VectorLoad(u8),
    VectorStore(u8),
    /// An intrinsic that takes the call's arguments as they are.
    Plain(Intrinsic),
    Generic(Generic),
}

/// The built-ins that let the library's templates work with a vector type that they cannot name.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// `(value)`: whether it is a number.
    IsNumber,
    /// `(pointer)`: whether it points to anything but a struct of the user's.
    IsBuiltIn,
    /// `(anything...)`: stands for the work that a fragment leaves out. Gives its first number, or 1.
    Work,
}

struct BuiltinRow {
    name: &'static str,
    builtin: Builtin,
    /// Whether it is offered for a misspelt name.
    is_common: bool,
}

static BOTH_DIALECTS: &[BuiltinRow] = &[
    common("printf", Builtin::Plain(Intrinsic::Printf)),
    common("assert", Builtin::Plain(Intrinsic::Assert)),
];

/// Each `atomic_` function also goes by its older name, which starts with `atom_`.
static OPENCL: &[BuiltinRow] = &[
    common("barrier", barrier(false)),
    common("select", Builtin::Plain(Intrinsic::Select)),
    common("atomic_add", combining(BinaryOp::Add)),
    common("atomic_sub", combining(BinaryOp::Subtract)),
    common("atomic_inc", by_one(BinaryOp::Add)),
    common("atomic_dec", by_one(BinaryOp::Subtract)),
    common("atomic_min", combining(BinaryOp::Min)),
    common("atomic_max", combining(BinaryOp::Max)),
    common("atomic_xchg", atomic(AtomicOp::Exchange)),
    common("atomic_cmpxchg", atomic(AtomicOp::CompareExchange)),
    rare("atomic_and", combining(BinaryOp::And)),
    rare("atomic_or", combining(BinaryOp::Or)),
    rare("atomic_xor", combining(BinaryOp::Xor)),
];

/// Each atomic function also takes `_block` or `_system` after its name.
static CUDA: &[BuiltinRow] = &[
    common("atomicAdd", combining(BinaryOp::Add)),
    common("atomicSub", combining(BinaryOp::Subtract)),
    common("atomicMin", combining(BinaryOp::Min)),
    common("atomicMax", combining(BinaryOp::Max)),
    common("atomicExch", atomic(AtomicOp::Exchange)),
    common("atomicCAS", atomic(AtomicOp::CompareExchange)),
    rare("atomicInc", atomic(AtomicOp::WrappingIncrement)),
    rare("atomicDec", atomic(AtomicOp::WrappingDecrement)),
    rare("atomicAnd", combining(BinaryOp::And)),
    rare("atomicOr", combining(BinaryOp::Or)),
    rare("atomicXor", combining(BinaryOp::Xor)),
];

/// These exist only with [`LIBRARY_PREFIX`] before them.
static LIBRARY_ONLY: &[BuiltinRow] = &[
    rare("barrier_count", barrier(true)),
    rare("clock", Builtin::Query(Query::Clock)),
    rare("multiprocessor", Builtin::Query(Query::Multiprocessor)),
    rare(
        "barrier_sync",
        Builtin::Plain(Intrinsic::NamedBarrier { waits: true }),
    ),
    rare(
        "barrier_arrive",
        Builtin::Plain(Intrinsic::NamedBarrier { waits: false }),
    ),
    rare("fence_block", fence(FenceScope::Block)),
    rare("fence_device", fence(FenceScope::Device)),
    rare(
        "require_aligned_matrix",
        Builtin::Plain(Intrinsic::Require(Requirement::AlignedMatrix)),
    ),
    rare(
        "require_texture",
        Builtin::Plain(Intrinsic::Require(Requirement::Texture)),
    ),
    rare("must_agree", Builtin::Plain(Intrinsic::Agree)),
    rare("cast", Builtin::Generic(Generic::Cast)),
    rare("reinterpret", Builtin::Generic(Generic::Reinterpret)),
    rare("splat", Builtin::Generic(Generic::Splat)),
    rare("bits", Builtin::Generic(Generic::Bits)),
    rare("length", Builtin::Generic(Generic::Length)),
    rare("is_number", Builtin::Generic(Generic::IsNumber)),
    rare("is_built_in", Builtin::Generic(Generic::IsBuiltIn)),
    rare("work", Builtin::Generic(Generic::Work)),
];

const CUDA_VARIABLES: [(&str, Query); 5] = [
    ("threadIdx", Query::ThreadIndex),
    ("blockIdx", Query::BlockIndex),
    ("blockDim", Query::BlockSize),
    ("gridDim", Query::GridSize),
    ("warpSize", Query::WarpSize),
];

/// How the names of CUDA's newer functions start, and the first `__CUDA_ARCH__` that has them.
const LEAST_ARCHES: [(&str, u32); 8] = [
    ("__dp2a", 610),
    ("__dp4a", 610),
    ("__match_", 700),
    ("__nanosleep", 700),
    ("load_matrix_sync", 700),
    ("mma_sync", 700),
    ("store_matrix_sync", 700),
    ("__reduce_", 800),
];

/// How an operator is spelt in the name of a reduction, a scan or an atomic function.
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

const fn common(name: &'static str, builtin: Builtin) -> BuiltinRow {
    BuiltinRow {
        name,
        builtin,
        is_common: true,
    }
}

const fn rare(name: &'static str, builtin: Builtin) -> BuiltinRow {
    BuiltinRow {
        name,
        builtin,
        is_common: false,
    }
}

const fn barrier(counts: bool) -> Builtin {
    Builtin::Plain(Intrinsic::Barrier { counts })
}

const fn fence(scope: FenceScope) -> Builtin {
    Builtin::Plain(Intrinsic::Fence(scope))
}

const fn atomic(op: AtomicOp) -> Builtin {
    Builtin::Atomic {
        op,
        scope: FenceScope::Device,
        implied: None,
    }
}

const fn combining(op: BinaryOp) -> Builtin {
    atomic(AtomicOp::Combine(op))
}

const fn by_one(op: BinaryOp) -> Builtin {
    Builtin::Atomic {
        op: AtomicOp::Combine(op),
        scope: FenceScope::Device,
        implied: Some(1),
    }
}

/// The built-in function that has this name in `dialect`.
pub fn lookup(name: &str, dialect: Dialect) -> Option<Builtin> {
    if let Some(name) = name.strip_prefix(LIBRARY_PREFIX) {
        return find_row(LIBRARY_ONLY, name)
            .or_else(|| warp_operation(name))
            .or_else(|| opencl_function(name));
    }
    find_row(BOTH_DIALECTS, name).or_else(|| match dialect {
        Dialect::OpenCl => opencl_function(name),
        Dialect::Cuda => cuda_function(name),
    })
}

/// The least `__CUDA_ARCH__` that has CUDA's built-in function of this name, if some that warpscope models lack it.
pub fn least_arch(name: &str) -> Option<u32> {
    let is_scoped_atomic =
        name.starts_with("atomic") && (name.ends_with("_block") || name.ends_with("_system"));
    if is_scoped_atomic {
        return Some(600);
    }
    let (_, arch) = LEAST_ARCHES
        .iter()
        .find(|(start, _)| name.starts_with(start))?;
    Some(*arch)
}

/// What `threadIdx` or another of CUDA's built-in variables asks for.
pub fn cuda_variable(name: &str) -> Option<Query> {
    let (_, query) = CUDA_VARIABLES.iter().find(|(each, _)| *each == name)?;
    Some(*query)
}

/// The names to offer for a misspelt one.
pub fn common_names(dialect: Dialect) -> Vec<String> {
    let rows = [BOTH_DIALECTS, OPENCL, CUDA].into_iter().flatten();
    let common_rows = rows.filter(|row| row.is_common);
    let mut names: Vec<String> = common_rows.map(|row| row.name.into()).collect();
    names.extend(Query::VARIANTS.iter().map(|&name| name.into()));
    for function in MATH {
        names.push(function.name.into());
        names.push(format!("{}f", function.name));
    }
    names.retain(|name| lookup(name, dialect).is_some());
    if dialect == Dialect::Cuda {
        names.extend(CUDA_VARIABLES.map(|(name, _)| name.into()));
    }
    names
}

/// `add` for `+`, as in `sub_group_reduce_add`.
pub fn combiner_name(op: BinaryOp) -> &'static str {
    let row = COMBINERS.iter().find(|(_, each)| *each == op);
    row.map_or("", |(name, _)| name)
}

fn combiner(name: &str) -> Option<BinaryOp> {
    let (_, op) = COMBINERS.iter().find(|(each, _)| *each == name)?;
    Some(*op)
}

fn find_row(table: &[BuiltinRow], name: &str) -> Option<Builtin> {
    let row = table.iter().find(|row| row.name == name)?;
    Some(row.builtin.clone())
}

fn math(function: &'static MathFunction) -> Builtin {
    Builtin::Math {
        function,
        forced: None,
    }
}

fn opencl_function(name: &str) -> Option<Builtin> {
    if let Some(builtin) = find_row(OPENCL, name) {
        return Some(builtin);
    }
    if let Ok(query) = name.parse() {
        return Some(Builtin::Query(query));
    }
    if let Some(digits) = name.strip_prefix("vload") {
        return vector_length(digits).map(Builtin::VectorLoad);
    }
    if let Some(digits) = name.strip_prefix("vstore") {
        return vector_length(digits).map(Builtin::VectorStore);
    }
    match name.split_once('_') {
        Some(("as", ty)) => Type::from_opencl_name(ty).map(Builtin::Reinterpret),
        Some(("convert", rest)) => conversion(rest),
        Some(("atom", operation)) => find_row(OPENCL, &format!("atomic_{operation}")),
        // These may be less precise than the plain function, so the plain one serves for them.
        Some(("native" | "half", function)) => MathFunction::in_opencl(function).map(math),
        _ => MathFunction::in_opencl(name).map(math),
    }
}

/// conversion = type "_sat"? ("_rte" | "_rtz" | "_rtp" | "_rtn")?
fn conversion(name: &str) -> Option<Builtin> {
    let mut words = name.split('_').peekable();
    let to = match words.next()? {
        "bfloat16" => Type::Scalar(Scalar::BF16),
        name => Type::from_opencl_name(name)?,
    };
    let saturate = words.next_if_eq(&"sat").is_some();
    let rounding = match words.next() {
        Some(suffix) => Some(rounding_mode(suffix)?),
        None => None,
    };
    if words.next().is_some() {
        return None;
    }
    Some(Builtin::Convert {
        to,
        saturate,
        rounding,
    })
}

fn rounding_mode(suffix: &str) -> Option<Rounding> {
    let (rounding, _) = Rounding::ALL.iter().find(|(_, each)| *each == suffix)?;
    Some(*rounding)
}

/// warp-operation = ("masked" | "whole" | "active") "_" operation ("_" combiner)?
fn warp_operation(name: &str) -> Option<Builtin> {
    let (party, operation) = name.split_once('_')?;
    let party = match party {
        "masked" => Party::Masked,
        "whole" => Party::Whole,
        "active" => Party::Active,
        _ => return None,
    };
    let op = match operation.split_once('_').unwrap_or((operation, "")) {
        ("sync", "") => WarpOp::Sync,
        ("ballot", "") => WarpOp::Ballot,
        ("match", "") => WarpOp::Match,
        ("shuffle", "") => WarpOp::Shuffle,
        ("reduce", op) => WarpOp::Reduce(combiner(op)?),
        (scan @ ("inclusive" | "exclusive"), op) => WarpOp::Scan {
            op: combiner(op)?,
            inclusive: scan == "inclusive",
        },
        _ => return None,
    };
    Some(Builtin::Plain(Intrinsic::Warp(op, party)))
}

fn cuda_function(name: &str) -> Option<Builtin> {
    if let Some(name) = name.strip_suffix("_block") {
        return scoped_atomic(name, FenceScope::Block);
    }
    // There is one device, so the system's scope is the device's.
    if let Some(name) = name.strip_suffix("_system") {
        return scoped_atomic(name, FenceScope::Device);
    }
    find_row(CUDA, name)
        .or_else(|| MathFunction::in_cuda(name).map(math))
        .or_else(|| single_precision_math(name))
}

fn scoped_atomic(name: &str, scope: FenceScope) -> Option<Builtin> {
    match find_row(CUDA, name)? {
        Builtin::Atomic { op, implied, .. } => Some(Builtin::Atomic { op, scope, implied }),
        _ => None,
    }
}

/// `sinf`, and the faster `__sinf`, for which the precise function serves. Only a few have the faster form.
fn single_precision_math(name: &str) -> Option<Builtin> {
    const FAST: &[&str] = &[
        "sin", "cos", "tan", "tanh", "exp", "exp10", "log", "log2", "log10",
    ];
    let name = name.strip_suffix('f')?;
    let name = match name.strip_prefix("__") {
        Some(fast) => FAST.contains(&fast).then_some(fast)?,
        None => name,
    };
    Some(Builtin::Math {
        function: MathFunction::in_cuda(name)?,
        forced: Some(Scalar::F32),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Dialect::{Cuda, OpenCl};

    #[test]
    fn each_dialect_has_its_own_names_and_the_library_has_opencls() {
        assert_eq!(lookup("atomicAdd", Cuda), lookup("atom_add", OpenCl));
        assert_eq!(lookup("atomicAdd", OpenCl), None);
        assert_eq!(lookup("get_local_id", Cuda), None);
        let query = Builtin::Query(Query::ThreadIndex);
        assert_eq!(lookup("__ws_get_local_id", Cuda), Some(query));
        assert_eq!(lookup("splat", OpenCl), None);
    }

    #[test]
    fn a_conversion_is_read_from_its_name() {
        let expected = Builtin::Convert {
            to: Type::Vector(Scalar::U8, 4),
            saturate: true,
            rounding: Some(Rounding::Up),
        };
        assert_eq!(lookup("convert_uchar4_sat_rtp", OpenCl), Some(expected));
        for name in ["convert_int_rte_sat", "convert_int5", "convert_int_rtx"] {
            assert_eq!(lookup(name, OpenCl), None, "{name}");
        }
    }

    #[test]
    fn a_cuda_atomic_takes_its_scope_from_its_suffix() {
        let expected = Builtin::Atomic {
            op: AtomicOp::CompareExchange,
            scope: FenceScope::Block,
            implied: None,
        };
        assert_eq!(lookup("atomicCAS_block", Cuda), Some(expected));
        assert_eq!(lookup("atomicOr_system", Cuda), lookup("atomicOr", Cuda));
    }

    #[test]
    fn a_final_f_means_float_unless_it_is_part_of_the_name() {
        let erf = MathFunction::in_cuda("erf").unwrap();
        assert_eq!(lookup("erf", Cuda), Some(math(erf)));
        let single = Builtin::Math {
            function: erf,
            forced: Some(Scalar::F32),
        };
        assert_eq!(lookup("erff", Cuda), Some(single));
        assert_eq!(lookup("erff", OpenCl), None);
    }

    #[test]
    fn a_warp_operation_is_read_from_its_name() {
        let scan = WarpOp::Scan {
            op: BinaryOp::Max,
            inclusive: false,
        };
        let expected = Builtin::Plain(Intrinsic::Warp(scan, Party::Whole));
        assert_eq!(lookup("__ws_whole_exclusive_max", Cuda), Some(expected));
    }

    #[test]
    fn only_the_dialects_own_names_are_suggested() {
        let suggests = |dialect, name: &str| common_names(dialect).contains(&name.to_string());
        assert!(suggests(Cuda, "sqrtf") && suggests(Cuda, "threadIdx"));
        assert!(!suggests(Cuda, "barrier"));
        assert!(suggests(OpenCl, "get_global_id"));
        assert!(!suggests(OpenCl, "sqrtf"));
    }
}

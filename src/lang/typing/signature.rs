//! The types that each intrinsic takes and gives, for the arguments that a call has.
//!
//! Each function here gives `None` if no version of the intrinsic takes such arguments.

use super::node::common_type;
use crate::lang::Dialect;
use crate::lang::builtins::{AtomicOp, Intrinsic, Party, Rounding, WarpOp};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::Expr;
use crate::lang::types::{Nominal, Type};

pub struct Signature {
    /// What the arguments are converted to.
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl Signature {
    pub fn new(parameters: impl Into<Vec<Type>>, result: Type) -> Signature {
        Signature {
            parameters: parameters.into(),
            result,
        }
    }
}

/// The signature of an intrinsic that takes a call's arguments as they are.
pub fn plain(intrinsic: Intrinsic, arguments: &[Type]) -> Option<Signature> {
    match intrinsic {
        Intrinsic::Query(query) if query.has_dimension() => {
            Some(Signature::new([Type::UINT], Type::UINT))
        }
        Intrinsic::Query(_) => Some(Signature::new([], Type::UINT)),
        Intrinsic::Barrier { counts: true } => Some(Signature::new([Type::BOOL], Type::INT)),
        Intrinsic::Barrier { counts: false } | Intrinsic::Fence(_) => {
            Some(Signature::new([Type::UINT], Type::Void))
        }
        Intrinsic::NamedBarrier { .. } => {
            Some(Signature::new([Type::UINT, Type::UINT], Type::Void))
        }
        Intrinsic::Assert | Intrinsic::Require(_) => Some(Signature::new([Type::BOOL], Type::Void)),
        Intrinsic::Agree => Some(Signature::new([Type::ULONG], Type::Void)),
        Intrinsic::Select => select(arguments),
        Intrinsic::Printf => printf(arguments),
        Intrinsic::Warp(op, party) => warp(op, party, arguments),
        // These depend on more of the built-in's name than the intrinsic holds.
        Intrinsic::Math(_)
        | Intrinsic::Atomic(..)
        | Intrinsic::Convert { .. }
        | Intrinsic::VectorLoad
        | Intrinsic::VectorStore => None,
    }
}

fn select(arguments: &[Type]) -> Option<Signature> {
    let [if_false, if_true, condition] = arguments else {
        return None;
    };
    let ty = if if_false == if_true {
        if_false.clone()
    } else {
        common_type(if_false, if_true)?
    };
    let is_mask = !condition.element()?.is_float() && condition.components() == ty.components();
    if !ty.is_arithmetic() || !is_mask {
        return None;
    }
    let condition = if ty.is_vector() {
        condition.clone()
    } else {
        Type::BOOL
    };
    Some(Signature::new([ty.clone(), ty.clone(), condition], ty))
}

fn printf(arguments: &[Type]) -> Option<Signature> {
    let has_format = arguments.first()?.is_pointer();
    let is_printable = |ty: &Type| ty.is_arithmetic() || ty.is_pointer();
    if !has_format || !arguments.iter().all(is_printable) {
        return None;
    }
    let promote = |ty: &Type| {
        if ty.has_halves() {
            ty.with_element(Scalar::F32)
        } else {
            ty.promoted()
        }
    };
    let promoted: Vec<Type> = arguments.iter().map(promote).collect();
    Some(Signature::new(promoted, Type::INT))
}

fn warp(op: WarpOp, party: Party, arguments: &[Type]) -> Option<Signature> {
    let has_mask = party == Party::Masked;
    let value = arguments.get(usize::from(has_mask))?.clone();
    let is_shuffled_vector = value.is_vector() && op == WarpOp::Shuffle;
    if !value.is_scalar() && !is_shuffled_vector {
        return None;
    }
    let mut signature = match op {
        WarpOp::Sync => Signature::new([Type::UINT], Type::Void),
        WarpOp::Ballot => Signature::new([Type::BOOL], Type::ULONG),
        WarpOp::Match => Signature::new([value], Type::ULONG),
        WarpOp::Shuffle => Signature::new([value.clone(), Type::UINT], value),
        WarpOp::Reduce(op) | WarpOp::Scan { op, .. } => {
            let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
            if (is_bitwise && !value.is_integer()) || value.has_halves() {
                return None;
            }
            Signature::new([value.clone()], value)
        }
    };
    if has_mask {
        signature.parameters.insert(0, Type::ULONG);
    }
    Some(signature)
}

/// `forced` is the type that the name insists on, as that of `sinf` does.
pub fn math(
    function: &MathFunction,
    forced: Option<Scalar>,
    arguments: &[Type],
    dialect: Dialect,
) -> Option<Signature> {
    // An exponent that is an `int` has no say in the type.
    let deciding = arguments.get(..function.arity - usize::from(function.ends_with_int()))?;
    let elements: Vec<Scalar> = deciding.iter().map(Type::element).collect::<Option<_>>()?;
    let mut vectors = deciding.iter().filter(|ty| ty.is_vector());
    let ty = match vectors.next() {
        Some(first) => vectors.all(|other| other == first).then(|| first.clone())?,
        None => Type::Scalar(forced.or_else(|| math_scalar(function, &elements, dialect))?),
    };

    let element = ty.element()?;
    let takes_element = if element.is_float() {
        function.takes_floats()
    } else {
        function.takes_integers()
    };
    let fits_length = |argument: &Type| [1, ty.components()].contains(&argument.components());
    if !takes_element || !arguments.iter().all(fits_length) {
        return None;
    }
    let result = ty.with_element(function.result_scalar(element, ty.is_vector()));
    Some(Signature::new(vec![ty; function.arity], result))
}

/// Whether CUDA has a `min` or `max` for these scalars. It has one for any two of a size, and for any two floats.
pub fn has_cuda_extreme(arguments: &[Expr]) -> bool {
    let family = |argument: &Expr| {
        let scalar = argument.ty.scalar()?.promoted();
        let is_long_long = argument.nominal == Nominal::LongLong;
        (!scalar.is_float()).then_some((scalar.size(), is_long_long))
    };
    arguments
        .windows(2)
        .all(|pair| family(&pair[0]) == family(&pair[1]))
}

/// The type in which a math function works on scalars of these types.
fn math_scalar(function: &MathFunction, arguments: &[Scalar], dialect: Dialect) -> Option<Scalar> {
    let widest = *arguments.iter().max()?;
    if widest.is_float() {
        return Some(widest);
    }
    if !function.takes_integers() {
        return Some(match dialect {
            Dialect::Cuda => Scalar::F64,
            Dialect::OpenCl => Scalar::F32,
        });
    }
    // OpenCL has a version for each narrow type, where C++ promotes.
    let has_exact_version = dialect == Dialect::OpenCl
        && widest != Scalar::Bool
        && arguments.iter().all(|&each| each == widest);
    Some(if has_exact_version {
        widest
    } else {
        widest.promoted()
    })
}

/// The types that CUDA has an atomic function for, as [`cuda_spelling`] writes them.
pub fn cuda_atomic_types(op: AtomicOp) -> &'static [&'static str] {
    match op {
        AtomicOp::Combine(BinaryOp::Add) => {
            &["int", "unsigned", "unsigned long long", "float", "double"]
        }
        AtomicOp::Combine(BinaryOp::Subtract) => &["int", "unsigned"],
        AtomicOp::Combine(_) => &["int", "unsigned", "long long", "unsigned long long"],
        AtomicOp::Exchange => &["int", "unsigned", "unsigned long long", "float"],
        AtomicOp::CompareExchange => &["int", "unsigned", "unsigned long long", "unsigned short"],
        AtomicOp::WrappingIncrement | AtomicOp::WrappingDecrement => &["unsigned"],
    }
}

fn cuda_spelling(scalar: Scalar, nominal: Nominal) -> &'static str {
    match (scalar, nominal) {
        (Scalar::U16, _) => "unsigned short",
        (Scalar::U32, _) => "unsigned",
        (Scalar::I64, Nominal::LongLong) => "long long",
        (Scalar::U64, Nominal::LongLong) => "unsigned long long",
        _ => scalar.name(),
    }
}

/// `pointer` is the type of the first argument. With no `dialect` the caller is the library, which may use whatever
/// the simulator can do.
pub fn atomic(op: AtomicOp, pointer: &Type, dialect: Option<Dialect>) -> Option<Signature> {
    let (ty, qualifiers) = pointer.pointee()?;
    let scalar = ty.scalar()?;
    let is_supported = match dialect {
        None => true,
        Some(Dialect::Cuda) => {
            cuda_atomic_types(op).contains(&cuda_spelling(scalar, qualifiers.nominal))
        }
        Some(Dialect::OpenCl) => {
            scalar.size() >= 4 && (!scalar.is_float() || op == AtomicOp::Exchange)
        }
    };
    if !is_supported || qualifiers.is_read_only() {
        return None;
    }
    let mut parameters = vec![pointer.clone(), ty.clone()];
    if op == AtomicOp::CompareExchange {
        parameters.push(ty.clone());
    }
    Some(Signature::new(parameters, ty.clone()))
}

/// The intrinsic for a `convert_` function, or `None` where a plain cast does the same.
pub fn conversion(
    from: &Type,
    to: &Type,
    saturate: bool,
    written_rounding: Option<Rounding>,
) -> Option<Intrinsic> {
    let from = from.element()?;
    let to = to.element()?;
    let rounding_of_cast = if to.is_float() {
        Rounding::Nearest
    } else {
        Rounding::Zero
    };
    let rounding = match written_rounding {
        Some(rounding) if from.is_float() || to.is_float() => rounding,
        _ => rounding_of_cast,
    };
    let differs_from_cast = saturate || rounding != rounding_of_cast;
    differs_from_cast.then_some(Intrinsic::Convert { saturate, rounding })
}

//! Builds nodes of the typed tree from operands that are known to suit them, and folds those of constants.

use super::error::{TypeError, TypeResult};
use crate::lang::cause::ErrorCause;
use crate::lang::scalar::{self, BinaryOp, CompareOp, Scalar, UnaryOp, Value};
use crate::lang::tree::{Expr, ExprKind, VariableId};
use crate::lang::types::{Nominal, Qualifiers, Type};
use crate::source::Span;

pub fn variable(id: VariableId, ty: Type, qualifiers: Qualifiers, span: Span) -> Expr {
    Expr::lvalue(ExprKind::Variable(id), ty, qualifiers, span)
}

pub fn boolean(value: bool, span: Span) -> Expr {
    Expr::integer(Scalar::Bool, value.into(), span)
}

/// The same expression, as something that cannot be assigned to.
pub fn rvalue(expr: Expr) -> Expr {
    Expr {
        place: None,
        ..expr
    }
}

pub fn deref(pointer: Expr) -> Expr {
    let nothing = (&Type::Void, Qualifiers::default());
    let (ty, qualifiers) = pointer.ty.pointee().unwrap_or(nothing);
    let ty = ty.clone();
    let span = pointer.span;
    match pointer.kind {
        // Cancelling `*&` lets the variable stay in a register.
        ExprKind::AddressOf(target) if target.ty == ty && target.place == Some(qualifiers) => {
            *target
        }
        _ => Expr::lvalue(ExprKind::Deref(pointer.into()), ty, qualifiers, span),
    }
}

/// `pointer + index`, which fails unless the index is an integer.
pub fn pointer_offset(pointer: Expr, index: Expr, span: Span) -> TypeResult<Expr> {
    if !index.ty.is_integer() {
        return Err(TypeError::IndexNotInteger(index.ty).at(index.span));
    }
    let ty = pointer.ty.clone();
    let kind = ExprKind::Offset(pointer.into(), promote(index).into());
    Ok(Expr::new(kind, ty, span))
}

/// C's integer promotions.
pub fn promote(expr: Expr) -> Expr {
    let ty = expr.ty.promoted();
    let nominal = arithmetic_nominal([&expr], &ty);
    cast(expr, &ty).with_nominal(nominal)
}

/// What arithmetic in `ty` on these operands gives: `long long` outranks `long`, and the other kinds are promoted away.
pub fn arithmetic_nominal<'a>(operands: impl IntoIterator<Item = &'a Expr>, ty: &Type) -> Nominal {
    let mut operands = operands.into_iter();
    if ty.is_integer() && operands.any(|operand| operand.nominal == Nominal::LongLong) {
        return Nominal::LongLong;
    }
    Nominal::Plain
}

/// A float of 16 bits as a `float`, in which its arithmetic is done. Any other value is left as it is.
pub fn widen_halves(expr: Expr) -> Expr {
    if !expr.ty.has_halves() {
        return expr;
    }
    let ty = expr.ty.with_element(Scalar::F32);
    cast(expr, &ty)
}

/// Converts without asking whether the language allows it.
pub fn cast(expr: Expr, ty: &Type) -> Expr {
    if expr.ty == *ty {
        return expr;
    }
    let span = expr.span;
    let convert = |operand: Expr| Expr::new(ExprKind::Convert(operand.into()), ty.clone(), span);
    match (expr.as_constant(), ty) {
        (Some(value), Type::Scalar(scalar)) => Expr::constant(value.to(*scalar), span),
        (Some(value), Type::Pointer(..)) if !value.is_true() => Expr::zero(ty, span),
        (_, Type::Vector(element, _)) if !expr.ty.is_vector() => {
            convert(cast(expr, &Type::Scalar(*element)))
        }
        // The printer need only know how to make a `float` of a half.
        _ if expr.ty.has_halves() && ty.element().is_some_and(|to| to != Scalar::F32) => {
            cast(widen_halves(expr), ty)
        }
        (_, &Type::BOOL) => cast_to_bool(expr),
        _ => convert(expr),
    }
}

fn cast_to_bool(expr: Expr) -> Expr {
    let span = expr.span;
    match expr.kind {
        // In C a comparison is an `int`, which a condition turns straight back.
        ExprKind::Convert(inner) if inner.ty == Type::BOOL => Expr { span, ..*inner },
        _ => {
            let zero = Expr::new(ExprKind::Zero, expr.ty.clone(), span);
            let kind = ExprKind::Compare(CompareOp::NotEqual, expr.into(), zero.into());
            Expr::new(kind, Type::BOOL, span)
        }
    }
}

pub fn bitcast(value: Expr, ty: &Type) -> Expr {
    let span = value.span;
    Expr::new(ExprKind::Bitcast(value.into()), ty.clone(), span)
}

pub fn unary(op: UnaryOp, operand: Expr, span: Span) -> Expr {
    let ty = operand.ty.clone();
    let nominal = operand.nominal;
    cast(unary_in_own_type(op, widen_halves(operand), span), &ty).with_nominal(nominal)
}

fn unary_in_own_type(op: UnaryOp, operand: Expr, span: Span) -> Expr {
    if let Some(value) = operand.as_constant() {
        let bits = scalar::unary(op, value.scalar, value.bits);
        return Expr::constant(Value { bits, ..value }, span);
    }
    let ty = operand.ty.clone();
    Expr::new(ExprKind::Unary(op, operand.into()), ty, span)
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
    if left.ty.has_halves() {
        let ty = left.ty.clone();
        return cast(
            binary(op, widen_halves(left), widen_halves(right), span),
            &ty,
        );
    }
    // A division by zero is left for the run to report.
    if let Some(a) = left.as_constant()
        && let Some(b) = right.as_constant()
        && !(op.divides() && b.is_integer_zero())
    {
        let bits = scalar::binary(op, a.scalar, a.bits, b.bits);
        return Expr::constant(Value { bits, ..a }, span);
    }
    let ty = left.ty.clone();
    Expr::new(ExprKind::Binary(op, left.into(), right.into()), ty, span)
}

pub fn compare(op: CompareOp, left: Expr, right: Expr, span: Span) -> Expr {
    if let Some(a) = left.as_constant()
        && let Some(b) = right.as_constant()
    {
        return boolean(scalar::compare(op, a.scalar, a.bits, b.bits), span);
    }
    let ty = match left.ty {
        Type::Vector(element, length) => {
            Type::Vector(Scalar::integer(element.size(), true), length)
        }
        _ => Type::BOOL,
    };
    if left.ty.has_halves() {
        return cast(
            compare(op, widen_halves(left), widen_halves(right), span),
            &ty,
        );
    }
    Expr::new(ExprKind::Compare(op, left.into(), right.into()), ty, span)
}

pub fn compare_with_zero(op: CompareOp, value: Expr) -> Expr {
    let span = value.span;
    let zero = cast(Expr::zero(&Type::INT, span), &value.ty);
    compare(op, value, zero, span)
}

/// Both branches have the same type.
pub fn conditional(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
    let ty = then.ty.clone();
    let nominal = if then.nominal == otherwise.nominal {
        then.nominal
    } else {
        arithmetic_nominal([&then, &otherwise], &ty)
    };
    let kind = ExprKind::Conditional(condition.into(), then.into(), otherwise.into());
    Expr::new(kind, ty, span).with_nominal(nominal)
}

pub fn assign(target: Expr, value: Expr, span: Span) -> Expr {
    let ty = target.ty.clone();
    let nominal = target.nominal;
    Expr::new(ExprKind::Assign(target.into(), value.into()), ty, span).with_nominal(nominal)
}

/// The components of `vector` at these indices. It is an lvalue if the vector is.
pub fn swizzle(vector: Expr, mut components: Vec<u8>, span: Span) -> Expr {
    let element = vector.ty.element().unwrap_or(Scalar::I32);
    let ty = Type::of_length(element, components.len());
    let place = vector.place;
    let whole = match vector.kind {
        ExprKind::Swizzle(whole, first_choice) => {
            for component in &mut components {
                *component = first_choice[usize::from(*component)];
            }
            whole
        }
        _ => vector.into(),
    };
    Expr {
        kind: ExprKind::Swizzle(whole, components),
        ty,
        place,
        nominal: Nominal::Plain,
        span,
    }
}

/// The qualifiers of `expr` as an lvalue, if it is one or can be made one.
///
/// In C++ a choice between two lvalues is one too. The tree treats it so only where that is needed, which otherwise
/// keeps both in registers.
pub fn lvalue_qualifiers(expr: &Expr) -> Option<Qualifiers> {
    match &expr.kind {
        ExprKind::Conditional(_, then, otherwise) => {
            Some(lvalue_qualifiers(then)?.with(lvalue_qualifiers(otherwise)?))
        }
        _ => expr.place,
    }
}

/// The type that `expr` has as a value: an array decays to a pointer to its first element.
pub fn decayed_type(expr: &Expr) -> Type {
    match &expr.ty {
        Type::Array(element, _) => Type::Pointer(element.clone(), expr.qualifiers()),
        other => other.clone(),
    }
}

/// The type in which two numbers or vectors are combined, by C's rules for scalars and OpenCL's for vectors.
pub fn common_type(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        (Type::Scalar(a), Type::Scalar(b)) => Some(Type::Scalar(a.common(*b))),
        (vector @ Type::Vector(element, _), Type::Scalar(scalar))
        | (Type::Scalar(scalar), vector @ Type::Vector(element, _)) => {
            let would_truncate = scalar.is_float() && !element.is_float();
            (!would_truncate).then(|| vector.clone())
        }
        (Type::Vector(..), Type::Vector(..)) if a == b => Some(a.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(value: i128) -> Expr {
        Expr::integer(Scalar::I32, value, Span::default())
    }

    #[test]
    fn constants_are_folded_except_in_a_division_by_zero() {
        let divide = |by| binary(BinaryOp::Divide, int(6), int(by), Span::default());
        assert_eq!(divide(2).as_constant(), int(3).as_constant());
        assert_eq!(divide(0).as_constant(), None);
    }

    #[test]
    fn a_swizzle_of_a_swizzle_is_one_swizzle() {
        let span = Span::default();
        let vector = variable(0, Type::Vector(Scalar::F32, 4), Qualifiers::default(), span);
        let picked = swizzle(swizzle(vector, vec![3, 2, 1], span), vec![2, 0], span);
        assert!(matches!(&picked.kind, ExprKind::Swizzle(_, components) if components == &[1, 3]));
        assert!(picked.is_lvalue());
    }

    #[test]
    fn a_scalar_joins_a_vector_unless_it_would_lose_its_fraction() {
        let floats = Type::Vector(Scalar::F32, 4);
        let ints = Type::Vector(Scalar::I32, 4);
        assert_eq!(common_type(&Type::LONG, &floats), Some(floats.clone()));
        assert_eq!(common_type(&ints, &Type::Scalar(Scalar::F32)), None);
        assert_eq!(common_type(&ints, &floats), None);
    }
}

//! Types the operators that change no operand, by C's conversion rules and OpenCL's for vectors.

use super::Typer;
use super::error::{TypeError, TypeResult, invalid_operands};
use super::node::{
    self, arithmetic_nominal, boolean, cast, common_type, compare_with_zero, deref, pointer_offset,
    promote, rvalue,
};
use crate::lang::builtins::{Builtin, Intrinsic};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{self, InfixOperator, PrefixOperator};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::source::Span;

impl Typer {
    pub(super) fn prefix(
        &mut self,
        operator: PrefixOperator,
        syntax: &syntax::Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let operand = self.expression(syntax)?;
        if operator == PrefixOperator::AddressOf {
            // A named constant and a compound literal, which is parsed as a cast of braces, are lvalues in the
            // language, though not in the tree.
            let is_named_or_literal = matches!(
                syntax.kind,
                syntax::ExprKind::Name(_) | syntax::ExprKind::Cast(..)
            );
            if !operand.is_lvalue() && !is_named_or_literal {
                return Err(TypeError::AddressOfRvalue.at(span));
            }
            return self.address_of(operand);
        }
        if let Some(call) = self.overloaded_operator(operator.into(), &[&operand], span)? {
            return Ok(call);
        }
        let operand = self.builtin_operand(operand)?;
        let ty = &operand.ty;
        match operator {
            PrefixOperator::Deref => match ty.pointee() {
                None | Some((Type::Void, _)) => {
                    Err(TypeError::NotDereferenceable(operand.ty).at(span))
                }
                Some(_) => Ok(deref(operand)),
            },
            PrefixOperator::Not if ty.is_arithmetic() || ty.is_pointer() => {
                Ok(self.truth_value(compare_with_zero(CompareOp::Equal, operand)))
            }
            PrefixOperator::Plus if ty.is_arithmetic() => Ok(rvalue(promote(operand))),
            PrefixOperator::Minus if ty.is_arithmetic() => {
                Ok(node::unary(UnaryOp::Negate, promote(operand), span))
            }
            PrefixOperator::Complement if has_integer_elements(ty) => {
                Ok(node::unary(UnaryOp::Complement, promote(operand), span))
            }
            _ => Err(invalid_operands(operator.into(), &[ty], span)),
        }
    }

    /// The result of a comparison or a logical operator is a `bool` in C++, and an `int` in C.
    fn truth_value(&self, result: Expr) -> Expr {
        if self.is_cuda() || result.ty.is_vector() {
            result
        } else {
            cast(result, &Type::INT)
        }
    }

    pub(super) fn infix(
        &mut self,
        operator: InfixOperator,
        left: &syntax::Expr,
        right: &syntax::Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let (left, right) = self.both_operands(left, right)?;
        if operator == InfixOperator::Comma {
            let right = self.decay(right)?;
            let ty = right.ty.clone();
            let nominal = right.nominal;
            let comma = Expr::new(ExprKind::Comma(left.into(), right.into()), ty, span);
            return Ok(comma.with_nominal(nominal));
        }
        if let Some(call) = self.overloaded_operator(operator.symbol(), &[&left, &right], span)? {
            return Ok(call);
        }
        let left = self.builtin_operand(left)?;
        let right = self.builtin_operand(right)?;
        match operator {
            InfixOperator::Arithmetic(op) => self.arithmetic(op, left, right, span),
            InfixOperator::Compare(op) => self.comparison(op, left, right, span),
            logical => self.logical(logical, left, right, span),
        }
    }

    fn arithmetic(&self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> TypeResult<Expr> {
        match (op, &left.ty, &right.ty) {
            (BinaryOp::Add, Type::Pointer(..), other) if !other.is_pointer() => {
                pointer_offset(left, right, span)
            }
            (BinaryOp::Add, other, Type::Pointer(..)) if !other.is_pointer() => {
                pointer_offset(right, left, span)
            }
            (BinaryOp::Subtract, Type::Pointer(..), other) if other.is_integer() => {
                let negated = node::unary(UnaryOp::Negate, cast(right, &Type::LONG), span);
                pointer_offset(left, negated, span)
            }
            (BinaryOp::Subtract, Type::Pointer(element, _), Type::Pointer(..)) => {
                let element_size = self.size(element).max(1);
                Ok(pointer_difference(left, right, element_size, span))
            }
            _ => {
                let ty = arithmetic_type(op, &left.ty, &right.ty, span)?;
                self.refuse_mixed_halves(op.symbol(), &left, &right, span)?;
                let deciding: &[&Expr] = if op.is_shift() {
                    &[&left]
                } else {
                    &[&left, &right]
                };
                let nominal = arithmetic_nominal(deciding.iter().copied(), &ty);
                let op = self.in_dialect(op);
                Ok(node::binary(op, cast(left, &ty), cast(right, &ty), span).with_nominal(nominal))
            }
        }
    }

    /// CUDA's halves are classes that convert both ways, so an operator on one and another type is ambiguous.
    fn refuse_mixed_halves(
        &self,
        symbol: &str,
        left: &Expr,
        right: &Expr,
        span: Span,
    ) -> TypeResult<()> {
        let is_mixed = (left.ty.has_halves() || right.ty.has_halves()) && left.ty != right.ty;
        if is_mixed && self.is_users_cuda() {
            return Err(invalid_operands(symbol, &[&left.ty, &right.ty], span));
        }
        Ok(())
    }

    /// The operation that `op` is in this dialect. They differ in what a shift by too much gives.
    pub(super) fn in_dialect(&self, op: BinaryOp) -> BinaryOp {
        match op {
            BinaryOp::ShiftLeft if self.is_cuda() => BinaryOp::ShiftLeftClamped,
            BinaryOp::ShiftRight if self.is_cuda() => BinaryOp::ShiftRightClamped,
            other => other,
        }
    }

    fn comparison(&self, op: CompareOp, left: Expr, right: Expr, span: Span) -> TypeResult<Expr> {
        let ty = match common_type(&left.ty, &right.ty) {
            Some(common) => common,
            None if is_pointer_or_null(&left) && is_pointer_or_null(&right) => Type::ULONG,
            None => return Err(invalid_operands(op.symbol(), &[&left.ty, &right.ty], span)),
        };
        self.refuse_mixed_halves(op.symbol(), &left, &right, span)?;
        let result = node::compare(op, cast(left, &ty), cast(right, &ty), span);
        Ok(self.truth_value(result))
    }

    /// `&&` or `||`.
    fn logical(
        &mut self,
        operator: InfixOperator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        if left.ty.is_vector() || right.ty.is_vector() {
            return vector_logical(operator, left, right, span);
        }
        let left = self.convert_to_bool(left)?;
        let right = self.convert_to_bool(right)?;
        let result = if operator == InfixOperator::And {
            node::conditional(left, right, boolean(false, span), span)
        } else {
            node::conditional(left, boolean(true, span), right, span)
        };
        Ok(self.truth_value(result))
    }

    /// `condition ? then : otherwise`
    pub(super) fn conditional(
        &mut self,
        condition: &syntax::Expr,
        then: &syntax::Expr,
        otherwise: &syntax::Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let condition = self.expression(condition)?;
        let (then, otherwise) = self.both_operands(then, otherwise)?;
        let then = self.decay(then)?;
        let otherwise = self.decay(otherwise)?;
        self.refuse_mixed_halves("?:", &then, &otherwise, span)?;
        let ty = self.conditional_type(&then, &otherwise);

        // With a vector for its condition, it chooses for each component.
        if let Type::Vector(_, length) = condition.ty
            && let Some(element) = ty.element()
        {
            let ty = Type::Vector(element, length);
            let if_false = self.convert(otherwise, &ty)?;
            let if_true = self.convert(then, &ty)?;
            let select = Builtin::Plain(Intrinsic::Select);
            return self.builtin_call("?:", select, vec![if_false, if_true, condition], span);
        }
        let condition = self.convert_to_bool(condition)?;
        let then = self.convert(then, &ty)?;
        let otherwise = self.convert(otherwise, &ty)?;
        Ok(node::conditional(condition, then, otherwise, span))
    }

    /// The type that both branches are converted to. If there is none, converting them tells what is wrong.
    fn conditional_type(&self, then: &Expr, otherwise: &Expr) -> Type {
        // C promotes the branches even if they have the same type.
        if then.ty == otherwise.ty && (self.is_cuda() || !then.ty.is_scalar()) {
            return then.ty.clone();
        }
        let is_then_null = matches!(then.kind, ExprKind::Zero);
        match (&then.ty, &otherwise.ty) {
            (Type::Pointer(pointee, first), Type::Pointer(_, second)) if !is_then_null => {
                Type::Pointer(pointee.clone(), first.with(*second))
            }
            (_, Type::Pointer(..)) => otherwise.ty.clone(),
            (Type::Pointer(..), _) => then.ty.clone(),
            (_, Type::Struct(..)) => otherwise.ty.clone(),
            (first, second) => common_type(first, second).unwrap_or_else(|| first.clone()),
        }
    }
}

/// The type in which `op` is done on numbers or vectors of these types.
pub fn arithmetic_type(op: BinaryOp, left: &Type, right: &Type, span: Span) -> TypeResult<Type> {
    // A shift's count has no say in the type of its result.
    let is_count =
        has_integer_elements(right) && [1, left.components()].contains(&right.components());
    let ty = if op.is_shift() && left.is_arithmetic() && is_count {
        Some(left.promoted())
    } else {
        common_type(left, right)
    };
    let takes_floats = matches!(
        op,
        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide
    );
    match ty {
        Some(ty) if takes_floats || has_integer_elements(&ty) => Ok(ty),
        _ => Err(invalid_operands(op.symbol(), &[left, right], span)),
    }
}

fn has_integer_elements(ty: &Type) -> bool {
    ty.element().is_some_and(|element| !element.is_float())
}

/// Whether `expr` can be compared with a pointer.
fn is_pointer_or_null(expr: &Expr) -> bool {
    expr.ty.is_pointer() || expr.as_constant().is_some_and(|value| !value.is_true())
}

/// How many elements lie between two pointers.
fn pointer_difference(left: Expr, right: Expr, element_size: u64, span: Span) -> Expr {
    let left = cast(left, &Type::ULONG);
    let right = cast(right, &Type::ULONG);
    let bytes = cast(
        node::binary(BinaryOp::Subtract, left, right, span),
        &Type::LONG,
    );
    let element_size = Expr::integer(Scalar::I64, element_size.into(), span);
    node::binary(BinaryOp::Divide, bytes, element_size, span)
}

/// On vectors, `&&` and `||` evaluate both sides and combine their masks.
fn vector_logical(
    operator: InfixOperator,
    left: Expr,
    right: Expr,
    span: Span,
) -> TypeResult<Expr> {
    let Some(ty) = common_type(&left.ty, &right.ty) else {
        return Err(invalid_operands(
            operator.symbol(),
            &[&left.ty, &right.ty],
            span,
        ));
    };
    let mask = |side: Expr| compare_with_zero(CompareOp::NotEqual, cast(side, &ty));
    let op = if operator == InfixOperator::And {
        BinaryOp::And
    } else {
        BinaryOp::Or
    };
    Ok(node::binary(op, mask(left), mask(right), span))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, opencl};

    #[test]
    fn operands_are_promoted_and_then_converted_to_their_common_type() {
        let mut file = cuda("");
        assert_eq!(file.type_of("-(unsigned char)1"), "int");
        assert_eq!(file.type_of("1u + 1L"), "long");
        assert_eq!(file.value("-1 < 1u"), 0);
    }

    #[test]
    fn a_shift_has_the_type_of_its_left_side_and_the_dialects_edge() {
        assert_eq!(cuda("").type_of("(short)1 << 1L"), "int");
        assert_eq!(cuda("").value("1 << 33"), 0);
        assert_eq!(opencl("").value("1 << 33"), 2);
    }

    #[test]
    fn a_truth_is_a_bool_an_int_or_a_mask() {
        assert_eq!(cuda("").type_of("1 < 2 && 3"), "bool");
        assert_eq!(opencl("").type_of("1 < 2 && 3"), "int");
        assert_eq!(opencl("").type_of("(double2)1 < 2 && 3"), "long2");
    }

    #[test]
    fn pointers_move_subtract_and_compare() {
        let mut file = cuda("__device__ float* p;");
        assert_eq!(file.type_of("1 + p - 2"), "float*");
        assert_eq!(file.type_of("p - p"), "long");
        assert_eq!(file.type_of("p != 0"), "bool");
        for text in ["p + p", "p * 2", "p == 1"] {
            let error = file.error_of(text);
            assert!(matches!(error, TypeError::InvalidOperands { .. }), "{text}");
        }
    }

    #[test]
    fn the_remainder_of_floats_points_to_fmod() {
        let error = cuda("").error_of("1.5 % 2").describe();
        assert_eq!(error.help, ["for floats, use `fmod`"]);
    }

    #[test]
    fn a_conditional_has_a_type_that_suits_both_branches() {
        let mut file = cuda("__device__ int* p; __device__ const int* q;");
        assert_eq!(file.type_of("1 ? 1 : 2.0f"), "float");
        assert_eq!(file.type_of("1 ? p : q"), "const int*");
        assert_eq!(file.type_of("1 ? nullptr : p"), "int*");
        assert_eq!(file.type_of("1 ? 'a' : 'b'"), "char");
        assert_eq!(opencl("").type_of("(int4)1 ? 1.0f : 2"), "float4");
    }
}

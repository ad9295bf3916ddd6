//! Types the operators that change their operand: `=`, `+=` and the like, `++` and `--`.

use super::Typer;
use super::entity::DeclaredType;
use super::error::{TypeError, TypeResult, invalid_operands};
use super::memberwise::CopyKind;
use super::node::{assign, cast, deref, lvalue_qualifiers, widen_halves};
use super::operator::arithmetic_type;
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{self, IncrementOperator};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};
use crate::source::Span;

impl Typer {
    /// `target = value`, or with an operator `target += value`.
    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &syntax::Expr,
        value: &syntax::Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let (target, value) = self.assignment_operands(target, value)?;
        self.typed_assignment(op, target, value, span)
    }

    pub(super) fn typed_assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: Expr,
        value: Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let symbol = assignment_symbol(op);
        if let Some(call) = self.overloaded_operator(&symbol, &[&target, &value], span)? {
            return Ok(call);
        }
        if let Some(op) = op {
            return self.update(op, target, value, false, span);
        }
        let target = self.modifiable_lvalue(target)?;
        let value = self.convert(value, &target.ty)?;
        if self.has_copying_member(&target.ty, CopyKind::Assign) {
            return self.assign_memberwise(target, value, span);
        }
        Ok(assign(target, value, span))
    }

    /// Braces on the right take the type of the left.
    fn assignment_operands(
        &mut self,
        target: &syntax::Expr,
        value: &syntax::Expr,
    ) -> TypeResult<(Expr, Expr)> {
        if !value.is_braces() {
            return self.both_operands(target, value);
        }
        let target = self.expression(target)?;
        let value = self.initial_value(value, &DeclaredType::plain(target.ty.clone()))?;
        Ok((target, value))
    }

    /// `++` or `--`.
    pub(super) fn increment(
        &mut self,
        operator: IncrementOperator,
        operand: &syntax::Expr,
        is_postfix: bool,
        span: Span,
    ) -> TypeResult<Expr> {
        let target = self.expression(operand)?;
        let one = Expr::integer(Scalar::I32, 1, span);
        // C++ tells a postfix overload from a prefix one by an extra `int`.
        let operands: &[&Expr] = if is_postfix {
            &[&target, &one]
        } else {
            &[&target]
        };
        if let Some(call) = self.overloaded_operator(operator.into(), operands, span)? {
            return Ok(call);
        }
        let op = match operator {
            IncrementOperator::Increment => BinaryOp::Add,
            IncrementOperator::Decrement => BinaryOp::Subtract,
        };
        self.update(op, target, one, is_postfix, span)
    }

    /// `target op= operand`
    fn update(
        &mut self,
        op: BinaryOp,
        target: Expr,
        operand: Expr,
        gives_old: bool,
        span: Span,
    ) -> TypeResult<Expr> {
        let target = self.modifiable_lvalue(target)?;
        let operand = self.builtin_operand(operand)?;
        let moves_pointer = target.ty.is_pointer()
            && operand.ty.is_integer()
            && matches!(op, BinaryOp::Add | BinaryOp::Subtract);
        let operand_type = if moves_pointer {
            Type::LONG
        } else if self.is_cuda() && target.ty.has_halves() {
            // The only operator that takes a half on the left wants one on the right.
            arithmetic_type(op, &target.ty, &target.ty, span)?
        } else {
            arithmetic_type(op, &target.ty, &operand.ty, span)?
        };
        let is_ambiguous =
            self.is_users_cuda() && operand.ty.has_halves() && !target.ty.has_halves();
        if is_ambiguous || (operand_type.is_vector() && !target.ty.is_vector()) {
            let symbol = assignment_symbol(Some(op));
            return Err(invalid_operands(&symbol, &[&target.ty, &operand.ty], span));
        }
        let ty = target.ty.clone();
        let nominal = target.nominal;
        let kind = ExprKind::Update {
            target: target.into(),
            op: self.in_dialect(op),
            operand: widen_halves(cast(operand, &operand_type)).into(),
            gives_old,
        };
        Ok(Expr::new(kind, ty, span).with_nominal(nominal))
    }

    /// Checks that `target` can be assigned to.
    fn modifiable_lvalue(&mut self, mut target: Expr) -> TypeResult<Expr> {
        // In C++ `(c ? a : b) = x` is `*(c ? &a : &b) = x`.
        if self.is_cuda() && !target.is_lvalue() && lvalue_qualifiers(&target).is_some() {
            target = deref(self.address_of(target)?);
        }
        if !target.is_lvalue() {
            return Err(TypeError::AssignmentToRvalue.at(target.span));
        }
        if target.ty.is_array() {
            return Err(TypeError::AssignmentToArray.at(target.span));
        }
        if target.qualifiers().is_read_only() {
            return Err(TypeError::AssignmentToConstant.at(target.span));
        }
        if self.is_part_of_constant_memory(&target) {
            return Err(TypeError::AssignmentToConstantMemory.at(target.span));
        }
        Ok(target)
    }

    fn is_part_of_constant_memory(&self, part: &Expr) -> bool {
        match &part.kind {
            ExprKind::Variable(id) => self.program.variables[*id].space == Space::Constant,
            ExprKind::Member(whole, _) => self.is_part_of_constant_memory(whole),
            ExprKind::Deref(pointer) => {
                indexed_array(pointer).is_some_and(|array| self.is_part_of_constant_memory(array))
            }
            _ => false,
        }
    }
}

/// The array of which `pointer` is the address of an element, if it is written so.
fn indexed_array(pointer: &Expr) -> Option<&Expr> {
    match &pointer.kind {
        ExprKind::AddressOf(array) => Some(array),
        ExprKind::Offset(start, _) => indexed_array(start),
        _ => None,
    }
}

fn assignment_symbol(op: Option<BinaryOp>) -> String {
    format!("{}=", op.map_or("", BinaryOp::symbol))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in, opencl};

    #[test]
    fn only_a_modifiable_lvalue_is_assigned() {
        let body = "int a[2]; const int c = 1; *x + 1 = 2; a = a; c++;";
        let expected = [
            TypeError::AssignmentToRvalue,
            TypeError::AssignmentToArray,
            TypeError::AssignmentToConstant,
        ];
        assert_eq!(errors_in("", body), expected);
    }

    #[test]
    fn a_choice_between_lvalues_is_one_only_in_cpp() {
        let body = "int a, b; (a ? a : b) = 1;";
        assert_eq!(errors_in("", body), []);
        let errors = opencl(&format!("kernel void k() {{ {body} }}")).errors();
        assert_eq!(errors, [TypeError::AssignmentToRvalue]);
    }

    #[test]
    fn a_compound_assignment_computes_in_the_common_type() {
        let mut file = cuda("int f() { int n = 5; n *= 0.5; return n; }");
        assert_eq!(file.value("f()"), 2);
    }

    #[test]
    fn prefix_and_postfix_overloads_are_told_apart() {
        let mut file = cuda(
            "struct S { __device__ char operator++() {} __device__ short operator++(int) {} };",
        );
        assert_eq!(file.type_of("++S()"), "char");
        assert_eq!(file.type_of("S()++"), "short");
    }
}

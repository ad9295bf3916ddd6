//! Prints expressions, with every conversion and bracket written out.

use super::literal::{number_literal, string_literal};
use super::printer::{Helper, Printer};
use super::refusal::PrintResult;
use super::spaces::{resolved, space_or_global, unify};
use super::types::{arithmetic_type_name, field_name};
use crate::lang::builtins::Rounding;
use crate::lang::scalar::{BinaryOp, Scalar, UnaryOp};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;

impl Printer<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> PrintResult<String> {
        match &expr.kind {
            ExprKind::Constant(value) => Ok(number_literal(*value)),
            ExprKind::Zero => self.zero(expr),
            ExprKind::Aggregate(parts) => self.aggregate(expr, parts),
            ExprKind::String(bytes) => Ok(string_literal(bytes)),
            ExprKind::Variable(id) => self.variable(*id, expr),
            ExprKind::Temporary(id, value) => {
                // A temporary is an lvalue and a comma expression is not, so the comma gives its address.
                let name = self.variable_name(*id);
                let value = self.expression(value)?;
                Ok(format!("(*({name} = {value}, &{name}))"))
            }
            ExprKind::Deref(pointer) => self.dereference(pointer),
            ExprKind::AddressOf(lvalue) => self.address_of(expr, lvalue),
            ExprKind::Member(whole, index) => {
                let field = &self.program.layouts.fields(&whole.ty)[*index];
                let whole = self.expression(whole)?;
                Ok(format!("{whole}.{}", field_name(field, *index)))
            }
            ExprKind::Swizzle(vector, components) => {
                let digits: String = components.iter().map(|each| format!("{each:x}")).collect();
                Ok(format!("{}.s{digits}", self.expression(vector)?))
            }
            ExprKind::Offset(pointer, index) => self.infix(pointer, "+", index),
            ExprKind::Unary(op, operand) => {
                let symbol = if *op == UnaryOp::Negate { "-" } else { "~" };
                Ok(format!("({symbol}{})", self.expression(operand)?))
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Compare(op, left, right) => self.infix(left, op.symbol(), right),
            ExprKind::Conditional(condition, if_true, if_false) => {
                // This refuses a choice between pointers into two spaces.
                self.inferred_type(expr)?;
                let condition = self.expression(condition)?;
                let if_true = self.expression(if_true)?;
                let if_false = self.expression(if_false)?;
                Ok(format!("({condition} ? {if_true} : {if_false})"))
            }
            ExprKind::Comma(first, second) => {
                let first = self.expression(first)?;
                let second = self.expression(second)?;
                Ok(format!("({first}, {second})"))
            }
            ExprKind::Assign(target, value) => {
                let target_type = self.inferred_type(target)?;
                self.check_spaces_agree(&target_type, value)?;
                self.infix(target, "=", value)
            }
            ExprKind::Update {
                target,
                op,
                operand,
                gives_old,
            } if target.ty == Type::BOOL || target.ty.has_halves() => {
                self.converting_update(target, *op, operand, *gives_old)
            }
            // Only a postfix `++` or `--` gives the old value.
            ExprKind::Update {
                target,
                op,
                gives_old: true,
                ..
            } => {
                let symbol = op.symbol();
                Ok(format!("({}{symbol}{symbol})", self.expression(target)?))
            }
            ExprKind::Update {
                target,
                op,
                operand,
                ..
            } => self.infix(target, &format!("{}=", op.symbol()), operand),
            ExprKind::Convert(operand) => self.conversion(expr, operand),
            ExprKind::Bitcast(operand) => {
                // The cast undoes C's promotion of a narrow operand, which would change its size.
                let operand = self.cast(operand, operand)?;
                Ok(format!("as_{}({operand})", arithmetic_type_name(&expr.ty)))
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr.span),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, expr)
            }
        }
    }

    pub(super) fn expressions(&mut self, exprs: &[Expr]) -> PrintResult<Vec<String>> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    /// The value that a declaration gives. An array or a struct that is written out goes in braces.
    pub(super) fn initializer(&mut self, value: &Expr) -> PrintResult<String> {
        let takes_braces = matches!(value.ty, Type::Array(..) | Type::Struct(..));
        match &value.kind {
            ExprKind::Aggregate(parts) if !value.ty.is_vector() && !parts.is_empty() => {
                self.initializer_list(&value.ty, parts)
            }
            ExprKind::Aggregate(_) | ExprKind::Zero if takes_braces => Ok("{0}".into()),
            _ => self.expression(value),
        }
    }

    fn initializer_list(&mut self, ty: &Type, parts: &[Expr]) -> PrintResult<String> {
        for (field, part) in self.program.layouts.fields(ty).iter().zip(parts) {
            self.check_spaces_agree(&field.ty, part)?;
        }
        let mut texts = Vec::new();
        for part in parts {
            texts.push(self.initializer(part)?);
        }
        Ok(format!("{{{}}}", texts.join(", ")))
    }

    /// Fails if `value` points into another space than the place that it is stored in is printed with.
    fn check_spaces_agree(&mut self, destination: &Type, value: &Expr) -> PrintResult<()> {
        let value_type = self.inferred_type(value)?;
        unify(&resolved(destination), &value_type, value.span)?;
        Ok(())
    }

    /// The type of `expr`, as a cast writes it.
    pub(super) fn type_name_of(&mut self, expr: &Expr) -> PrintResult<String> {
        let ty = resolved(&self.inferred_type(expr)?);
        Ok(self.type_name(&ty))
    }

    /// `operand`, cast to the type of `model`.
    fn cast(&mut self, model: &Expr, operand: &Expr) -> PrintResult<String> {
        let ty = self.type_name_of(model)?;
        Ok(format!("({ty})({})", self.expression(operand)?))
    }

    fn conversion(&mut self, expr: &Expr, operand: &Expr) -> PrintResult<String> {
        let is_splat = expr.ty.components() != operand.ty.components();
        if expr.ty.has_halves() && !is_splat {
            let value = self.expression(operand)?;
            return Ok(self.round_to_half(&operand.ty, &expr.ty, Rounding::Nearest, &value));
        }
        if operand.ty.has_halves() && expr.ty.element() == Some(Scalar::F32) {
            let value = self.expression(operand)?;
            return Ok(self.widen_half(&operand.ty, &value));
        }
        // OpenCL allows no cast from one vector type to another.
        if operand.ty.is_vector() && expr.ty.is_vector() {
            return Ok(format!(
                "convert_{}({})",
                expr.ty,
                self.expression(operand)?
            ));
        }
        Ok(format!("({})", self.cast(expr, operand)?))
    }

    fn zero(&mut self, expr: &Expr) -> PrintResult<String> {
        match expr.ty {
            // With no cast, a null pointer suits any address space.
            Type::Pointer(..) => Ok("0".into()),
            Type::Scalar(_) | Type::Vector(..) => Ok(format!("(({})0)", self.type_name_of(expr)?)),
            _ => self.compound_literal(expr),
        }
    }

    fn aggregate(&mut self, expr: &Expr, parts: &[Expr]) -> PrintResult<String> {
        if expr.ty.element().is_none() {
            return self.compound_literal(expr);
        }
        let components = self.expressions(parts)?.join(", ");
        Ok(format!(
            "(({})({components}))",
            arithmetic_type_name(&expr.ty)
        ))
    }

    fn compound_literal(&mut self, expr: &Expr) -> PrintResult<String> {
        let ty = self.type_name_of(expr)?;
        Ok(format!("(({ty}){})", self.initializer(expr)?))
    }

    fn dereference(&mut self, pointer: &Expr) -> PrintResult<String> {
        let ExprKind::Offset(base, index) = &pointer.kind else {
            return Ok(format!("(*{})", self.expression(pointer)?));
        };
        let base = self.expression(base)?;
        let index = self.expression(index)?;
        Ok(format!("{base}[{index}]"))
    }

    fn address_of(&mut self, address: &Expr, lvalue: &Expr) -> PrintResult<String> {
        let ty = self.type_name_of(address)?;
        // An array decays to its address by itself.
        let is_array = matches!(lvalue.ty, Type::Array(..));
        let operator = if is_array { "" } else { "&" };
        Ok(format!("(({ty}){operator}{})", self.expression(lvalue)?))
    }

    fn infix(&mut self, left: &Expr, symbol: &str, right: &Expr) -> PrintResult<String> {
        let left = self.expression(left)?;
        let right = self.expression(right)?;
        Ok(format!("({left} {symbol} {right})"))
    }

    /// `target op= operand` for a `bool` or halves, which are printed as other types and so must be converted by hand.
    fn converting_update(
        &mut self,
        target: &Expr,
        op: BinaryOp,
        operand: &Expr,
        gives_old: bool,
    ) -> PrintResult<String> {
        let place = self.expression(target)?;
        let value = self.expression(operand)?;
        // A vector's component has no address.
        if matches!(target.kind, ExprKind::Swizzle(..)) && !gives_old {
            let new = self.updated(&target.ty, &place, op, &operand.ty, &value);
            return Ok(format!("({place} = {new})"));
        }
        // The target is named once, since finding it may have effects.
        let ty = arithmetic_type_name(&target.ty);
        let operand_type = arithmetic_type_name(&operand.ty);
        let space = space_or_global(self.lvalue_space(target)?).opencl_name();
        let new = self.updated(&target.ty, "old", op, &operand.ty, "x");
        let helper = self.define_helper(Helper {
            name: format!("ws_update_{op:?}_{space}_{}_{operand_type}", target.ty),
            parameters: format!("volatile {space} {ty}* at, {operand_type} x, int gives_old"),
            body: format!(
                "{ty} old = *at, updated = {new}; *at = updated; return gives_old ? old : updated;"
            ),
            result: ty,
        });
        Ok(format!(
            "{helper}(&{place}, {value}, {})",
            u8::from(gives_old)
        ))
    }

    /// `old op operand`, converted back to the type `ty` of `old`.
    fn updated(
        &mut self,
        ty: &Type,
        old: &str,
        op: BinaryOp,
        operand_type: &Type,
        operand: &str,
    ) -> String {
        let symbol = op.symbol();
        if *ty == Type::BOOL {
            return format!("({old} {symbol} {operand}) != 0");
        }
        let result = format!("{} {symbol} {operand}", self.widen_half(ty, old));
        self.round_to_half(operand_type, ty, Rounding::Nearest, &result)
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> PrintResult<String> {
        let is_clamped = matches!(op, BinaryOp::ShiftLeftClamped | BinaryOp::ShiftRightClamped);
        let bits = self.program.layouts.size(&left.ty) * 8;
        let is_within_width = right.as_constant().is_some_and(|count| count.bits < bits);
        if !is_clamped || is_within_width {
            return self.infix(left, op.symbol(), right);
        }
        let value = self.expression(left)?;
        let count = self.expression(right)?;
        let helper = self.define_helper(clamped_shift(op, &left.ty, bits));
        Ok(format!("{helper}({value}, {count})"))
    }
}

/// In CUDA a shift by the width of the type or more shifts every bit out, but OpenCL takes the count modulo the width.
fn clamped_shift(op: BinaryOp, ty: &Type, bits: u64) -> Helper {
    let is_left = op == BinaryOp::ShiftLeftClamped;
    let direction = if is_left { "left" } else { "right" };
    let shift = op.symbol();
    let all_out = format!("a {shift} {} {shift} 1", bits - 1);
    Helper {
        result: ty.to_string(),
        name: format!("ws_shift_{direction}_{ty}"),
        parameters: format!("{ty} a, {ty} b"),
        body: format!("return (ulong)b < {bits} ? a {shift} b : {all_out};"),
    }
}

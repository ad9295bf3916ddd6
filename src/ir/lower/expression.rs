//! Lowers expressions to values.

use super::context::{Location, Lowering, component_type};
use super::error::Lowered;
use crate::ir::{Address, BranchKind, Op, Reg};
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};

/// The most operations in both arms of a `?:` that is evaluated whole, with no branch.
const MAX_SPECULATED: i32 = 12;
/// The longest list in braces that is searched for a part that changes a variable.
const MAX_ORDERED_PARTS: usize = 16;

impl Lowering<'_> {
    /// A register for each leaf of the expression's type.
    pub fn value(&mut self, expr: &Expr) -> Lowered<Vec<Reg>> {
        self.with_span(expr.span, |this| this.value_by_kind(expr))
    }

    /// The value of a number or a pointer.
    pub fn scalar_value(&mut self, expr: &Expr) -> Lowered<Reg> {
        Ok(self.value(expr)?[0])
    }

    /// Evaluates arguments from left to right.
    pub fn values(&mut self, exprs: &[Expr]) -> Lowered<Vec<Vec<Reg>>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Evaluates `expr` into `result`, and keeps no other register.
    pub fn evaluate_into(&mut self, result: &[Reg], expr: &Expr) -> Lowered<()> {
        self.with_scope(|this| {
            let value = this.value(expr)?;
            this.assign_registers(result, &value);
            Ok(())
        })
    }

    /// Evaluates `expr` for its effects alone.
    pub fn discard(&mut self, expr: &Expr) -> Lowered<()> {
        self.with_scope(|this| this.effects_of(expr))
    }

    fn effects_of(&mut self, expr: &Expr) -> Lowered<()> {
        match &expr.kind {
            ExprKind::Variable(_) => {}
            // `i++` as a statement need not keep the old value.
            ExprKind::Update {
                target,
                op,
                operand,
                ..
            } => {
                self.with_span(expr.span, |this| this.update(target, *op, operand, false))?;
            }
            ExprKind::Intrinsic(Intrinsic::Atomic(..), _) => {
                self.value(expr)?;
                if let Some(Op::Atomic(atomic)) = self.kernel.ops.last_mut() {
                    atomic.dropped = true;
                }
            }
            _ => {
                // Naming an array does not read it.
                if matches!(expr.ty, Type::Array(..)) {
                    self.locate(expr)?;
                } else {
                    self.value(expr)?;
                }
            }
        }
        Ok(())
    }

    fn value_by_kind(&mut self, expr: &Expr) -> Lowered<Vec<Reg>> {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Constant(value) => Ok(vec![self.constant(value.scalar, value.bits)]),
            ExprKind::Zero => self.padded_with_zeros(Vec::new(), ty),
            ExprKind::String(_)
            | ExprKind::Variable(_)
            | ExprKind::Temporary(..)
            | ExprKind::Deref(_)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..) => {
                let location = self.locate(expr)?;
                self.read(&location, ty)
            }
            ExprKind::AddressOf(_) | ExprKind::Offset(..) => {
                let address = self.address(expr)?;
                Ok(vec![self.pointer_to(address)])
            }
            ExprKind::Unary(op, operand) => {
                let operands = self.value(operand)?.into_iter();
                let scalar = component_type(ty);
                Ok(operands.map(|a| self.unary(*op, scalar, a)).collect())
            }
            ExprKind::Binary(op, left, right) => {
                let pairs = self.paired_values(left, right)?.into_iter();
                let scalar = component_type(ty);
                Ok(pairs.map(|(a, b)| self.binary(*op, scalar, a, b)).collect())
            }
            ExprKind::Compare(op, left, right) => self.comparison(*op, left, right, ty),
            ExprKind::Conditional(test, yes, no) => self.conditional(test, yes, no, ty),
            ExprKind::Comma(first, second) => {
                self.discard(first)?;
                self.value(second)
            }
            ExprKind::Assign(target, source) => {
                let value = self.value(source)?;
                let location = self.locate(target)?;
                self.with_span(target.span, |this| this.write(&location, ty, value))
            }
            ExprKind::Update {
                target,
                op,
                operand,
                gives_old,
            } => self.update(target, *op, operand, *gives_old),
            ExprKind::Convert(source) => self.conversion(source, ty),
            ExprKind::Bitcast(source) => self.bitcast(source, ty),
            ExprKind::Aggregate(parts) => self.aggregate(parts, ty),
            ExprKind::Call(callee, arguments) => self.call(*callee, arguments),
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(*intrinsic, arguments, ty),
        }
    }

    /// Evaluates two operands of one type, and pairs their leaves.
    fn paired_values(&mut self, left: &Expr, right: &Expr) -> Lowered<Vec<(Reg, Reg)>> {
        let left = self.value(left)?;
        let right = self.value(right)?;
        Ok(left.into_iter().zip(right).collect())
    }

    fn comparison(
        &mut self,
        op: CompareOp,
        left: &Expr,
        right: &Expr,
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        let mut results = Vec::new();
        for (a, b) in self.paired_values(left, right)? {
            results.push(self.compare(op, component_type(&left.ty), a, b));
        }
        for result in &mut results {
            *result = self.truth_value(*result, ty);
        }
        Ok(results)
    }

    fn conversion(&mut self, mut source: &Expr, to: &Type) -> Lowered<Vec<Reg>> {
        if *to == Type::Void {
            self.discard(source)?;
            return Ok(Vec::new());
        }
        // `int i = get_global_id(0)` need not pass through 64 bits.
        if let ExprKind::Convert(narrow) = &source.kind
            && source.ty == Type::ULONG
            && narrow.ty == Type::UINT
        {
            source = narrow;
        }
        let mut value = self.value(source)?;
        for reg in &mut value {
            *reg = self.convert(component_type(&source.ty), component_type(to), *reg);
        }
        // A scalar becomes a vector by being repeated.
        if value.len() != to.components() {
            value = vec![value[0]; to.components()];
        }
        Ok(value)
    }

    fn bitcast(&mut self, source: &Expr, to: &Type) -> Lowered<Vec<Reg>> {
        let mut value = self.value(source)?;
        let component = component_type(to).storage();
        let has_same_components = source.ty.components() == to.components()
            && component_type(&source.ty).size() == component.size();
        if !has_same_components {
            return self.reinterpret(value, &source.ty, to);
        }
        // A narrow integer is kept extended, and its sign may have changed.
        if component.size() < 4 {
            for reg in &mut value {
                *reg = self.convert(Scalar::U32, component, *reg);
            }
        }
        Ok(value)
    }

    fn aggregate(&mut self, parts: &[Expr], ty: &Type) -> Lowered<Vec<Reg>> {
        // C++ evaluates braces in order, so `{i, i++}` must keep the first value.
        let assigns =
            |part: &Expr| matches!(part.kind, ExprKind::Update { .. } | ExprKind::Assign(..));
        let needs_copies = parts.len() <= MAX_ORDERED_PARTS && parts.iter().any(assigns);
        let mut whole = Vec::new();
        for part in parts {
            let mut value = self.value(part)?;
            if needs_copies {
                value = self.copy_value(&value);
            }
            whole.extend(value);
        }
        match parts {
            [member] if self.program.layouts.is_union(ty) => {
                self.reinterpret(whole, &member.ty, ty)
            }
            _ => self.padded_with_zeros(whole, ty),
        }
    }

    /// Makes a whole value of `ty` from its first leaves.
    fn padded_with_zeros(&mut self, mut value: Vec<Reg>, ty: &Type) -> Lowered<Vec<Reg>> {
        for leaf in self.leaves(ty)?.into_iter().skip(value.len()) {
            value.push(self.constant(leaf.scalar, 0));
        }
        Ok(value)
    }

    /// `target op= operand`, and so also `++` and `--`.
    fn update(
        &mut self,
        target: &Expr,
        op: BinaryOp,
        operand: &Expr,
        gives_old: bool,
    ) -> Lowered<Vec<Reg>> {
        let operands = self.value(operand)?;
        let location = self.locate(target)?;
        let mut old = self.with_span(target.span, |this| this.read(&location, &target.ty))?;
        // Reading a variable gives its own registers, which the write is about to change.
        if gives_old && matches!(location, Location::Registers { .. }) {
            old = self.copy_value(&old);
        }
        let operand_type = component_type(&operand.ty);
        let mut new = Vec::new();
        for (&a, b) in old.iter().zip(operands) {
            new.push(self.updated_component(op, &target.ty, a, operand_type, b));
        }
        let new = self.with_span(target.span, |this| this.write(&location, &target.ty, new))?;
        Ok(if gives_old { old } else { new })
    }

    /// A number is combined in the operand's type, and a pointer moves by whole elements.
    fn updated_component(
        &mut self,
        op: BinaryOp,
        target_type: &Type,
        old: Reg,
        operand_type: Scalar,
        operand: Reg,
    ) -> Reg {
        if let Some((element, _)) = target_type.pointee() {
            let bytes = self.program.layouts.size(element) as i64;
            return self.pointer_to(Address {
                index: Some((operand, operand_type)),
                scale: if op == BinaryOp::Add { bytes } else { -bytes },
                ..Address::of(old)
            });
        }
        let stored_type = component_type(target_type);
        let converted = self.convert(stored_type, operand_type, old);
        let result = self.binary(op, operand_type, converted, operand);
        self.convert(operand_type, stored_type, result)
    }

    /// Short, harmless arms are both evaluated and one is selected, as a compiler would do. Others need a branch.
    fn conditional(&mut self, test: &Expr, yes: &Expr, no: &Expr, ty: &Type) -> Lowered<Vec<Reg>> {
        let mut budget = MAX_SPECULATED;
        if self.can_speculate(yes, &mut budget) && self.can_speculate(no, &mut budget) {
            return self.selection(test, yes, no, ty);
        }
        let result = self.pinned_registers_for(ty)?;
        self.if_else(BranchKind::Operand, test, yes, Some(no), |this, arm| {
            this.evaluate_into(&result, arm)
        })?;
        Ok(result)
    }

    fn selection(&mut self, test: &Expr, yes: &Expr, no: &Expr, ty: &Type) -> Lowered<Vec<Reg>> {
        let test = self.scalar_value(test)?;
        let leaves = self.leaves(ty)?;
        let mut result = Vec::new();
        for ((yes, no), leaf) in self.paired_values(yes, no)?.into_iter().zip(leaves) {
            result.push(self.compute(leaf.scalar, |dst| Op::Select { dst, test, yes, no }));
        }
        Ok(result)
    }

    /// Whether `expr` can be evaluated for lanes that did not ask for it: it touches no memory, cannot divide by
    /// zero, and has no more operations than are left in `budget`.
    fn can_speculate(&self, expr: &Expr, budget: &mut i32) -> bool {
        let cost = match &expr.kind {
            ExprKind::Variable(id) => {
                let is_private = self.program.variables[*id].space == Space::Private;
                let location = self.locations.get(id);
                return is_private && matches!(location, Some(Location::Registers { .. }));
            }
            ExprKind::Binary(op, _, divisor) if op.divides() && may_be_zero(divisor) => {
                return false;
            }
            ExprKind::Constant(_) | ExprKind::Zero | ExprKind::Convert(_) => 0,
            ExprKind::Intrinsic(Intrinsic::Query(_), _)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Compare(..)
            | ExprKind::Conditional(..)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..) => 1,
            _ => return false,
        };
        *budget -= cost;
        let mut operands = expr.children().into_iter();
        *budget >= 0 && operands.all(|operand| self.can_speculate(operand, budget))
    }
}

fn may_be_zero(expr: &Expr) -> bool {
    expr.as_constant().is_none_or(|value| !value.is_true())
}

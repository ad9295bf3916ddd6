//! Lowers expressions. A value is one register for each of its leaves.

use super::place::Place;
use super::{Lowered, Lowering};
use crate::ir::{Address, BranchKind, Op, Reg};
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};

/// The type of a number's components; a pointer is a `ulong`.
pub fn element(ty: &Type) -> Scalar {
    ty.element().unwrap_or(Scalar::U64)
}

impl Lowering<'_> {
    pub(super) fn scalar(&mut self, expr: &Expr) -> Lowered<Reg> {
        self.value(expr).map(|regs| regs[0])
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Lowered<Vec<Reg>> {
        self.at(expr.span, |lowering| lowering.plain_value(expr))
    }

    fn plain_value(&mut self, expr: &Expr) -> Lowered<Vec<Reg>> {
        use ExprKind::*;
        let scalar = element(&expr.ty);
        Ok(match &expr.kind {
            Constant(value) => vec![self.constant(value.scalar, value.bits)],
            Zero => self.zeros(&expr.ty, 0)?,
            String(_) | Variable(_) | Temporary(..) | Deref(_) | Member(..) | Swizzle(..) => self
                .place(expr)
                .and_then(|place| self.read(&place, &expr.ty))?,
            AddressOf(_) | Offset(..) => self
                .address(expr)
                .map(|address| vec![self.pointer(address)])?,
            Unary(op, a) => self
                .value(a)?
                .into_iter()
                .map(|a| self.unary(*op, scalar, a))
                .collect(),
            Binary(op, a, b) => self
                .pairs(a, b)?
                .into_iter()
                .map(|(a, b)| self.binary(*op, scalar, a, b))
                .collect(),
            Compare(op, a, b) => {
                let truths: Vec<Reg> = self
                    .pairs(a, b)?
                    .into_iter()
                    .map(|(x, y)| self.compare(*op, element(&a.ty), x, y))
                    .collect();
                truths
                    .into_iter()
                    .map(|truth| self.truth(truth, &expr.ty))
                    .collect()
            }
            Conditional(test, yes, no) => self.conditional(test, yes, no, &expr.ty)?,
            Comma(first, second) => self.discard(first).and_then(|()| self.value(second))?,
            Assign(target, value) => {
                let (regs, place) = (self.value(value)?, self.place(target)?);
                self.at(target.span, |lowering| {
                    lowering.write(&place, &expr.ty, regs)
                })?
            }
            Update {
                target,
                op,
                operand,
                gives_old,
            } => self.update(target, *op, operand, *gives_old)?,
            Convert(a) if expr.ty == Type::Void => self.discard(a).map(|()| Vec::new())?,
            Convert(a) => self.conversion(a, &expr.ty)?,
            Bitcast(a)
                if a.ty.components() == expr.ty.components()
                    && element(&a.ty).size() == scalar.size() =>
            {
                self.value(a)?
                    .into_iter()
                    .map(|reg| {
                        if scalar.size() < 4 {
                            self.convert(Scalar::U32, scalar, reg)
                        } else {
                            reg
                        }
                    })
                    .collect()
            }
            Bitcast(a) => self
                .value(a)
                .and_then(|regs| self.reinterpret(regs, &a.ty, &expr.ty))?,
            Aggregate(parts) => self.aggregate(parts, &expr.ty)?,
            Call(function, arguments) => self.call(*function, arguments)?,
            Intrinsic(intrinsic, arguments) => self.intrinsic(*intrinsic, arguments, &expr.ty)?,
        })
    }

    /// Evaluates `expr` for its effects alone.
    pub(super) fn discard(&mut self, expr: &Expr) -> Lowered<()> {
        self.scoped(|lowering| match &expr.kind {
            ExprKind::Update {
                target,
                op,
                operand,
                ..
            } => lowering
                .at(expr.span, |lowering| {
                    lowering.update(target, *op, operand, false)
                })
                .map(drop),
            ExprKind::Intrinsic(Intrinsic::Atomic(..), _) => {
                lowering.value(expr)?;
                if let Some(Op::Atomic(atomic)) = lowering.kernel.ops.last_mut() {
                    atomic.dropped = true;
                }
                Ok(())
            }
            ExprKind::Variable(_) => Ok(()),
            _ if matches!(expr.ty, Type::Array(..)) => lowering.place(expr).map(drop),
            _ => lowering.value(expr).map(drop),
        })
    }

    fn pairs(&mut self, a: &Expr, b: &Expr) -> Lowered<Vec<(Reg, Reg)>> {
        Ok(self.value(a)?.into_iter().zip(self.value(b)?).collect())
    }

    fn zeros(&mut self, ty: &Type, skip: usize) -> Lowered<Vec<Reg>> {
        Ok(self
            .leaves(ty)?
            .iter()
            .skip(skip)
            .map(|leaf| self.constant(leaf.scalar, 0))
            .collect())
    }

    fn aggregate(&mut self, parts: &[Expr], ty: &Type) -> Lowered<Vec<Reg>> {
        let mut regs = Vec::new();
        for part in parts {
            // C++ evaluates braces in order, so `{i, i++}` must keep the first value.
            let changes_later = parts.len() <= 16
                && parts.iter().any(|other| {
                    matches!(other.kind, ExprKind::Update { .. } | ExprKind::Assign(..))
                });
            let value = self.value(part)?;
            regs.extend(
                value
                    .into_iter()
                    .map(|reg| if changes_later { self.copy(reg) } else { reg }),
            );
        }
        if let (true, [first]) = (self.program.layouts.is_union(ty), parts) {
            return self.reinterpret(regs, &first.ty, ty);
        }
        regs.extend(self.zeros(ty, regs.len())?);
        Ok(regs)
    }

    fn unary(&mut self, op: UnaryOp, scalar: Scalar, a: Reg) -> Reg {
        let result = self.compute(scalar, |dst| Op::Unary {
            op,
            scalar: scalar.promoted(),
            dst,
            a,
        });
        self.convert(scalar.promoted(), scalar, result)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, scalar: Scalar, a: Reg, mut b: Reg) -> Reg {
        if op.is_shift() && scalar.size() < 4 {
            let most = self.constant(Scalar::I32, scalar.size() * 8 - 1);
            b = self.binary(BinaryOp::And, Scalar::I32, b, most);
        }
        let result = self.compute(scalar, |dst| Op::Binary {
            op,
            scalar: scalar.promoted(),
            dst,
            a,
            b,
        });
        self.convert(scalar.promoted(), scalar, result)
    }

    pub(super) fn compare(&mut self, op: CompareOp, scalar: Scalar, a: Reg, b: Reg) -> Reg {
        self.compute(Scalar::Bool, |dst| Op::Compare {
            op,
            scalar: scalar.promoted(),
            dst,
            a,
            b,
        })
    }

    /// A vector's truth is all ones.
    pub(super) fn truth(&mut self, one_or_zero: Reg, ty: &Type) -> Reg {
        let Type::Vector(scalar, _) = *ty else {
            return one_or_zero;
        };
        let negated = self.unary(UnaryOp::Negate, Scalar::I32, one_or_zero);
        self.convert(Scalar::I32, scalar.promoted(), negated)
    }

    fn convert(&mut self, from: Scalar, to: Scalar, a: Reg) -> Reg {
        let same_bits = !from.is_float() && !to.is_float() && to.size() == from.promoted().size();
        if from == to || same_bits {
            a
        } else {
            self.compute(to, |dst| Op::Convert {
                from: from.promoted(),
                to,
                dst,
                a,
            })
        }
    }

    fn conversion(&mut self, mut source: &Expr, to: &Type) -> Lowered<Vec<Reg>> {
        // `int i = get_global_id(0)` need not pass through 64 bits.
        if let ExprKind::Convert(narrow) = &source.kind
            && source.ty == Type::ULONG
            && narrow.ty == Type::UINT
        {
            source = narrow;
        }
        let regs: Vec<Reg> = self
            .value(source)?
            .into_iter()
            .map(|reg| self.convert(element(&source.ty), element(to), reg))
            .collect();
        Ok(if regs.len() == to.components() {
            regs
        } else {
            vec![regs[0]; to.components()]
        })
    }

    fn update(
        &mut self,
        target: &Expr,
        op: BinaryOp,
        operand: &Expr,
        gives_old: bool,
    ) -> Lowered<Vec<Reg>> {
        let (operands, place) = (self.value(operand)?, self.place(target)?);
        let mut old = self.at(target.span, |lowering| lowering.read(&place, &target.ty))?;
        if gives_old && matches!(place, Place::Registers(..)) {
            old = old.into_iter().map(|reg| self.copy(reg)).collect();
        }
        let (stored, computed) = (element(&target.ty), element(&operand.ty));
        let combine = |(&a, b): (&Reg, Reg)| match target.ty.pointee() {
            Some((to, _)) => {
                let size = self.program.layouts.size(to) as i64;
                self.pointer(Address {
                    base: a,
                    index: Some((b, computed)),
                    scale: if op == BinaryOp::Add { size } else { -size },
                    offset: 0,
                })
            }
            None => {
                let a = self.convert(stored, computed, a);
                let result = self.binary(op, computed, a, b);
                self.convert(computed, stored, result)
            }
        };
        let new: Vec<Reg> = old.iter().zip(operands).map(combine).collect();
        let new = self.at(target.span, |lowering| {
            lowering.write(&place, &target.ty, new)
        })?;
        Ok(if gives_old { old } else { new })
    }

    fn conditional(&mut self, test: &Expr, yes: &Expr, no: &Expr, ty: &Type) -> Lowered<Vec<Reg>> {
        let mut budget = 12;
        if self.is_harmless(yes, &mut budget) && self.is_harmless(no, &mut budget) {
            let (test, leaves) = (self.scalar(test)?, self.leaves(ty)?);
            let choices = self.pairs(yes, no)?.into_iter().zip(leaves);
            return Ok(choices
                .map(|((yes, no), leaf)| {
                    self.compute(leaf.scalar, |dst| Op::Select { dst, test, yes, no })
                })
                .collect());
        }
        let result = self.pinned_registers(ty)?;
        let side = |lowering: &mut Self, expr: &Expr| {
            lowering.scoped(|lowering| {
                lowering
                    .value(expr)
                    .map(|regs| _ = lowering.assign_registers(&result, &regs))
            })
        };
        self.branch(
            test,
            BranchKind::Operand,
            |lowering| side(lowering, yes),
            Some(|lowering: &mut Self| side(lowering, no)),
        )?;
        Ok(result)
    }

    /// Whether `expr` is short, and can be evaluated for lanes that did not ask for it.
    fn is_harmless(&self, expr: &Expr, budget: &mut i32) -> bool {
        let by_itself = match &expr.kind {
            ExprKind::Variable(id) => {
                return self.program.variables[*id].space == Space::Private
                    && matches!(self.homes.get(id), Some(Place::Registers(..)));
            }
            ExprKind::Constant(_)
            | ExprKind::Zero
            | ExprKind::Intrinsic(Intrinsic::Query(_), _) => true,
            ExprKind::Binary(op, _, b) => {
                !op.divides() || b.as_constant().is_some_and(|divisor| divisor.is_true())
            }
            ExprKind::Unary(..)
            | ExprKind::Compare(..)
            | ExprKind::Convert(_)
            | ExprKind::Conditional(..)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..) => true,
            _ => false,
        };
        *budget -= i32::from(!matches!(
            expr.kind,
            ExprKind::Constant(_) | ExprKind::Zero | ExprKind::Convert(_)
        ));
        by_itself
            && *budget >= 0
            && expr
                .children()
                .into_iter()
                .all(|child| self.is_harmless(child, budget))
    }
}

//! Emits arithmetic on single registers.
//!
//! The IR computes in four or eight bytes only, so the result for a narrower type is cut down to it afterwards.

use super::context::Lowering;
use crate::ir::{Op, Reg};
use crate::lang::builtins::Rounding;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::lang::types::Type;

impl Lowering<'_> {
    pub fn unary(&mut self, op: UnaryOp, ty: Scalar, a: Reg) -> Reg {
        let scalar = ty.promoted();
        let result = self.compute(scalar, |dst| Op::Unary { op, scalar, dst, a });
        self.convert(scalar, ty, result)
    }

    pub fn binary(&mut self, op: BinaryOp, ty: Scalar, a: Reg, mut b: Reg) -> Reg {
        let scalar = ty.promoted();
        // OpenCL takes a shift's count modulo the width of the narrow type, not of the register.
        if op.is_shift() && ty != scalar {
            let count_mask = self.constant(Scalar::I32, ty.size() * 8 - 1);
            b = self.binary(BinaryOp::And, Scalar::I32, b, count_mask);
        }
        let result = self.compute(scalar, |dst| Op::Binary {
            op,
            scalar,
            dst,
            a,
            b,
        });
        self.convert(scalar, ty, result)
    }

    /// Gives 1 or 0.
    pub fn compare(&mut self, op: CompareOp, ty: Scalar, a: Reg, b: Reg) -> Reg {
        self.compute(Scalar::Bool, |dst| Op::Compare {
            op,
            scalar: ty.promoted(),
            dst,
            a,
            b,
        })
    }

    /// Turns 1 or 0 into a component of `ty`. In a vector, true is all ones.
    pub fn truth_value(&mut self, one_or_zero: Reg, ty: &Type) -> Reg {
        let Type::Vector(component, _) = *ty else {
            return one_or_zero;
        };
        let negated = self.unary(UnaryOp::Negate, Scalar::I32, one_or_zero);
        self.convert(Scalar::I32, component.promoted(), negated)
    }

    pub fn convert(&mut self, from: Scalar, to: Scalar, a: Reg) -> Reg {
        let are_integers = !from.is_float() && !to.is_float();
        let keeps_bits = are_integers && to.size() == from.promoted().size();
        if from == to || keeps_bits {
            return a;
        }
        if from.is_half() || to.is_half() {
            return self.convert_half(from, to, a);
        }
        if from.is_float() && matches!(to, Scalar::U8 | Scalar::U16) {
            let word = self.compute(Scalar::U32, |dst| Op::Convert {
                from,
                to: Scalar::U32,
                dst,
                a,
            });
            return self.compute(to, |dst| Op::Convert {
                from: Scalar::U32,
                to,
                dst,
                a: word,
            });
        }
        let from = from.promoted();
        self.compute(to, |dst| Op::Convert { from, to, dst, a })
    }

    /// A float of 16 bits is no type of arithmetic, so only [`Op::Round`] knows it, and widens it only to `float`.
    fn convert_half(&mut self, from: Scalar, to: Scalar, a: Reg) -> Reg {
        let first_step = if from.is_half() { Scalar::F32 } else { to };
        let rounded = self.compute(first_step, |dst| Op::Round {
            from,
            to: first_step,
            saturate: false,
            rounding: Rounding::Nearest,
            dst,
            a,
        });
        self.convert(first_step, to, rounded)
    }
}

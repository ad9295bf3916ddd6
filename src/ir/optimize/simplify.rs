//! Folds constants, and replaces an op with a cheaper one that gives exactly the same bits.
//!
//! No rule drops an operand that could be undefined, as `x * 0` would, since the checks must still see it used.

use super::graph::FlowGraph;
use crate::ir::{Op, Reg, Width};
use crate::lang::scalar::{self, BinaryOp, Scalar};

/// `op` writes `dst`. `definition` gives the op that wrote a register, if its operands have not changed since.
pub fn simplify<'a>(
    op: &Op,
    dst: Reg,
    graph: &mut FlowGraph,
    definition: impl Fn(Reg) -> Option<&'a Op>,
) -> Option<Op> {
    if let Some(bits) = fold(op, graph) {
        let src = graph.constant_register(bits, dst.width());
        return Some(Op::Move { dst, src });
    }
    match *op {
        Op::Binary {
            op, scalar, a, b, ..
        } if !scalar.is_float() => Some(integer_binary(op, scalar, dst, [a, b], graph)),
        Op::Convert { from, to, a, .. } => conversion(from, to, dst, a, graph, definition),
        Op::Select { test, yes, no, .. } => {
            let src = if graph.constant(test)? != 0 { yes } else { no };
            Some(Op::Move { dst, src })
        }
        _ => None,
    }
}

/// The result of an op whose operands are all constants.
fn fold(op: &Op, graph: &FlowGraph) -> Option<u64> {
    if graph.doubtful_divisor(op).is_some() {
        return None;
    }
    let bits = |reg: Reg| graph.constant(reg);
    let result = match *op {
        Op::Unary { op, scalar, a, .. } => scalar::unary(op, scalar, bits(a)?),
        Op::Binary {
            op, scalar, a, b, ..
        } => scalar::binary(op, scalar, bits(a)?, bits(b)?),
        Op::Compare {
            op, scalar, a, b, ..
        } => scalar::compare(op, scalar, bits(a)?, bits(b)?).into(),
        Op::Convert { from, to, a, .. } => scalar::convert(from, to, bits(a)?),
        _ => return None,
    };
    Some(result)
}

fn integer_binary(
    mut op: BinaryOp,
    scalar: Scalar,
    dst: Reg,
    [mut a, mut b]: [Reg; 2],
    graph: &mut FlowGraph,
) -> Op {
    use BinaryOp::*;

    // One order of the operands, with a constant last, lets equal expressions be found.
    let rank = |reg: Reg| (graph.constant(reg).is_some(), reg);
    if matches!(op, Add | Multiply | And | Or | Xor | Min | Max) && rank(a) > rank(b) {
        std::mem::swap(&mut a, &mut b);
    }
    if let Some(constant) = graph.constant(b) {
        let changes_nothing = match op {
            Multiply | Divide => constant == 1,
            Add | Subtract | Or | Xor => constant == 0,
            _ => op.is_shift() && constant == 0,
        };
        if changes_nothing {
            return Op::Move { dst, src: a };
        }
        if op.divides() && !scalar.is_signed() && constant.is_power_of_two() {
            let operand = if op == Divide {
                op = ShiftRight;
                constant.ilog2().into()
            } else {
                op = And;
                constant - 1
            };
            b = graph.constant_register(operand, b.width());
        }
    }
    Op::Binary {
        op,
        scalar,
        dst,
        a,
        b,
    }
}

fn conversion<'a>(
    from: Scalar,
    to: Scalar,
    dst: Reg,
    a: Reg,
    graph: &mut FlowGraph,
    definition: impl Fn(Reg) -> Option<&'a Op>,
) -> Option<Op> {
    if from.is_float() || to.is_float() {
        return None;
    }
    let keeps_truth = matches!(definition(a), Some(Op::Compare { .. })) && !dst.is_wide();
    if from.size() == to.size() && to == to.promoted() || keeps_truth {
        return Some(Op::Move { dst, src: a });
    }
    if !a.is_wide() || !matches!(to, Scalar::I32 | Scalar::U32) {
        return None;
    }

    // OpenCL's indices are 64 bits wide, but mostly come from 32 and go back to 32.
    let mut low_half = |reg: Reg| {
        if let Some(bits) = graph.constant(reg) {
            return Some(graph.constant_register(Scalar::U32.wrap(bits), Width::Narrow));
        }
        match *definition(reg)? {
            Op::Convert {
                from: Scalar::I32 | Scalar::U32,
                to: Scalar::I64 | Scalar::U64,
                a,
                ..
            } => Some(a),
            _ => None,
        }
    };
    if let Some(src) = low_half(a) {
        return Some(Op::Move { dst, src });
    }
    match *definition(a)? {
        Op::Binary {
            op: op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply),
            scalar: Scalar::I64 | Scalar::U64,
            a,
            b,
            ..
        } => Some(Op::Binary {
            op,
            scalar: to,
            dst,
            a: low_half(a)?,
            b: low_half(b)?,
        }),
        _ => None,
    }
}

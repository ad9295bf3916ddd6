//! Checks that each op has the operands that its operation takes, in registers of the right width.

use super::error::OpFault;
use crate::ir::Width::{Narrow, Wide};
use crate::ir::{Address, Atomic, Barrier, Collective, Op, Reg, Width};
use crate::lang::builtins::{AtomicOp, Party, WarpOp};
use crate::lang::scalar::Scalar;

type Checked = Result<(), OpFault>;

pub fn check(op: &Op) -> Checked {
    match *op {
        Op::Move { dst, src } => require(dst.width(), &[src]),
        Op::Unary { scalar, dst, a, .. } => require_arithmetic(scalar, &[dst, a]),
        Op::Binary {
            scalar, dst, a, b, ..
        } => require_arithmetic(scalar, &[dst, a, b]),
        Op::Compare {
            scalar, dst, a, b, ..
        } => {
            require_arithmetic(scalar, &[a, b])?;
            require(Narrow, &[dst])
        }
        Op::Convert { from, to, dst, a } => {
            require_arithmetic(from, &[a])?;
            require(Width::of(to), &[dst])
        }
        Op::Round {
            from, to, dst, a, ..
        } => {
            require(Width::of(from), &[a])?;
            require(Width::of(to), &[dst])
        }
        Op::Select { dst, test, yes, no } => {
            require(Narrow, &[test])?;
            require(dst.width(), &[yes, no])
        }
        Op::Math {
            function,
            scalar,
            dst,
            arguments,
        } => {
            require(Width::of(scalar), &arguments)?;
            require(Width::of(function.result_scalar(scalar, false)), &[dst])
        }
        Op::Query { dst, axis, .. } => require(Narrow, &[dst, axis]),
        Op::Address { dst, ref address } => {
            check_address(address)?;
            require(Wide, &[dst])
        }
        Op::Load(ref access) | Op::Store(ref access) => {
            for &(leaf, reg) in &access.parts {
                require(Width::of(leaf.scalar), &[reg])?;
            }
            check_address(&access.address)
        }
        Op::Atomic(ref atomic) => check_atomic(atomic),
        Op::Barrier(ref barrier) => check_barrier(barrier),
        Op::Collective(ref call) => check_collective(call),
        Op::Clear(pointer) | Op::UndefineMemory(pointer) => require(Wide, &[pointer]),
        Op::Branch { test, .. } | Op::Assert(test) => require(Narrow, &[test]),
        Op::Fence(_, flags) => require(Narrow, &[flags]),
        Op::Lap { counter, .. } => require(Narrow, &[counter]),
        // These take registers of either width, or none.
        Op::Statement(_)
        | Op::Join { .. }
        | Op::Undefine(_)
        | Op::Agree(_)
        | Op::Print(_)
        | Op::Switch { .. }
        | Op::Jump { .. }
        | Op::Repeat { .. }
        | Op::Exit { .. } => Ok(()),
    }
}

fn check_address(address: &Address) -> Checked {
    if let Some((index, scalar)) = address.index {
        require(Width::of(scalar), &[index])?;
    }
    require(Wide, &[address.base])
}

fn check_atomic(atomic: &Atomic) -> Checked {
    if atomic.expected.is_some() != (atomic.op == AtomicOp::CompareExchange) {
        return Err(OpFault::WrongOperands);
    }
    let width = Width::of(atomic.scalar);
    require(width, &[atomic.dst, atomic.operand])?;
    require(width, atomic.expected.as_slice())?;
    check_address(&atomic.address)
}

fn check_barrier(barrier: &Barrier) -> Checked {
    if let Some(named) = barrier.named {
        require(Narrow, &[named.id, named.threads])?;
    }
    if let Some((dst, predicate)) = barrier.count {
        require(Narrow, &[dst, predicate])?;
    }
    require(Narrow, &[barrier.flags])?;
    require(Narrow, &barrier.laps)
}

fn check_collective(call: &Collective) -> Checked {
    let needs_mask = call.party == Party::Masked;
    let needs_lane = call.op == WarpOp::Shuffle;
    if call.mask.is_some() != needs_mask || call.lane.is_some() != needs_lane {
        return Err(OpFault::WrongOperands);
    }
    require(Width::of(call.scalar), &[call.value])?;
    match call.op {
        WarpOp::Sync => Ok(()),
        // The result is a mask, and a warp may have 64 lanes.
        WarpOp::Ballot | WarpOp::Match => require(Wide, &[call.dst]),
        WarpOp::Shuffle | WarpOp::Reduce(_) | WarpOp::Scan { .. } => {
            require(call.value.width(), &[call.dst])
        }
    }
}

/// Requires that arithmetic can be done in `scalar`, and that `regs` can hold it.
fn require_arithmetic(scalar: Scalar, regs: &[Reg]) -> Checked {
    if scalar != scalar.promoted() {
        return Err(OpFault::NarrowArithmetic(scalar));
    }
    require(Width::of(scalar), regs)
}

fn require(needed: Width, regs: &[Reg]) -> Checked {
    match regs.iter().find(|reg| reg.width() != needed) {
        Some(&reg) => Err(OpFault::WrongWidth { reg, needed }),
        None => Ok(()),
    }
}

//! Reaches the registers of an instruction, so that a pass can put others in their place.

use std::iter::once;

use crate::ir::{Address, Op, Reg};

/// The registers that [`Op::reads`] gives. A math function's last argument is there as often as it is repeated.
pub fn operands_mut(op: &mut Op) -> Vec<&mut Reg> {
    match op {
        Op::Move { src: operand, .. }
        | Op::Unary { a: operand, .. }
        | Op::Convert { a: operand, .. }
        | Op::Round { a: operand, .. }
        | Op::Query { axis: operand, .. }
        | Op::Assert(operand)
        | Op::Fence(_, operand)
        | Op::Clear(operand) => vec![operand],
        Op::Binary { a, b, .. } | Op::Compare { a, b, .. } => vec![a, b],
        Op::Select { test, yes, no, .. } => vec![test, yes, no],
        Op::Math { arguments, .. } => arguments.iter_mut().collect(),
        Op::Address { address, .. } => address_registers(address).collect(),
        Op::Load(access) => address_registers(&mut access.address).collect(),
        Op::Store(access) => {
            let values = access.parts.iter_mut().map(|(_, reg)| reg);
            address_registers(&mut access.address)
                .chain(values)
                .collect()
        }
        Op::Atomic(atomic) => {
            let values = once(&mut atomic.operand).chain(&mut atomic.expected);
            address_registers(&mut atomic.address)
                .chain(values)
                .collect()
        }
        Op::Barrier(barrier) => {
            let mut operands = vec![&mut barrier.flags];
            operands.extend(barrier.count.as_mut().map(|(_, predicate)| predicate));
            if let Some(named) = &mut barrier.named {
                operands.extend([&mut named.id, &mut named.threads]);
            }
            operands
        }
        Op::Collective(call) => {
            let operands = [
                call.mask.as_mut(),
                Some(&mut call.value),
                call.lane.as_mut(),
            ];
            operands.into_iter().flatten().collect()
        }
        Op::Print(arguments) => arguments.iter_mut().flat_map(|(_, regs)| regs).collect(),
        // A mark reads nothing, and a branch has become a terminator.
        _ => Vec::new(),
    }
}

/// The registers that [`Instruction::results`](super::Instruction::results) gives.
pub fn results_mut(op: &mut Op) -> Vec<&mut Reg> {
    match op {
        Op::Undefine(regs) => regs.iter_mut().collect(),
        Op::Load(access) => access.parts.iter_mut().map(|(_, reg)| reg).collect(),
        Op::Atomic(atomic) => vec![&mut atomic.dst],
        Op::Barrier(barrier) => barrier.count.iter_mut().map(|(dst, _)| dst).collect(),
        Op::Collective(call) => vec![&mut call.dst],
        _ => Vec::from_iter(op.result_mut()),
    }
}

fn address_registers(address: &mut Address) -> impl Iterator<Item = &mut Reg> {
    let index = address.index.as_mut().map(|(index, _)| index);
    once(&mut address.base).chain(index)
}

//! The registers that each instruction reads and writes. Marks count as doing neither.

use std::iter::once;

use super::op::{Access, Address, Op};
use super::register::Reg;

impl Address {
    pub fn registers(&self) -> impl Iterator<Item = Reg> {
        let index = self.index.map(|(index, _)| index);
        once(self.base).chain(index)
    }
}

impl Access {
    /// The registers that are loaded or stored.
    fn values(&self) -> impl Iterator<Item = Reg> {
        self.parts.iter().map(|(_, reg)| *reg)
    }
}

impl Op {
    /// The result of an instruction that gives one value and has no other effect.
    pub fn result_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Op::Move { dst, .. }
            | Op::Unary { dst, .. }
            | Op::Binary { dst, .. }
            | Op::Compare { dst, .. }
            | Op::Convert { dst, .. }
            | Op::Round { dst, .. }
            | Op::Select { dst, .. }
            | Op::Math { dst, .. }
            | Op::Query { dst, .. }
            | Op::Address { dst, .. } => Some(dst),
            Op::Load(access) if access.parts.len() == 1 => Some(&mut access.parts[0].1),
            _ => None,
        }
    }

    pub fn writes(&self) -> Vec<Reg> {
        match self {
            Op::Load(access) => access.values().collect(),
            Op::Atomic(atomic) => vec![atomic.dst],
            Op::Barrier(barrier) => barrier.count.iter().map(|(dst, _)| *dst).collect(),
            Op::Collective(call) => vec![call.dst],
            // Working on a copy saves a second list of the instructions that have a result.
            _ => Vec::from_iter(self.clone().result_mut().copied()),
        }
    }

    pub fn reads(&self) -> Vec<Reg> {
        match self {
            Op::Move { src: operand, .. }
            | Op::Unary { a: operand, .. }
            | Op::Convert { a: operand, .. }
            | Op::Round { a: operand, .. }
            | Op::Query { axis: operand, .. }
            | Op::Assert(operand)
            | Op::Fence(_, operand)
            | Op::Clear(operand)
            | Op::Branch { test: operand, .. }
            | Op::Switch { value: operand, .. } => vec![*operand],
            Op::Binary { a, b, .. } | Op::Compare { a, b, .. } => vec![*a, *b],
            Op::Select { test, yes, no, .. } => vec![*test, *yes, *no],
            Op::Math {
                function,
                arguments,
                ..
            } => arguments[..function.arity].to_vec(),
            Op::Address { address, .. } => address.registers().collect(),
            Op::Load(access) => access.address.registers().collect(),
            Op::Store(access) => access.address.registers().chain(access.values()).collect(),
            Op::Atomic(atomic) => {
                let values = once(atomic.operand).chain(atomic.expected);
                atomic.address.registers().chain(values).collect()
            }
            Op::Barrier(barrier) => {
                let predicate = barrier.count.map(|(_, predicate)| predicate);
                let named = barrier
                    .named
                    .iter()
                    .flat_map(|named| [named.id, named.threads]);
                once(barrier.flags).chain(predicate).chain(named).collect()
            }
            Op::Collective(call) => {
                let operands = [call.mask, Some(call.value), call.lane];
                operands.into_iter().flatten().collect()
            }
            Op::Print(arguments) => {
                let values = arguments.iter().flat_map(|(_, regs)| regs);
                values.copied().collect()
            }
            Op::Statement(_)
            | Op::Join { .. }
            | Op::Undefine(_)
            | Op::UndefineMemory(_)
            | Op::Agree(_)
            | Op::Lap { .. }
            | Op::Jump { .. }
            | Op::Repeat { .. }
            | Op::Exit { .. } => Vec::new(),
        }
    }
}

//! The registers that each instruction reads and writes.

use super::{Address, Op, Reg};

impl Address {
    pub fn registers(&self) -> impl Iterator<Item = Reg> {
        std::iter::once(self.base).chain(self.index.map(|(index, _)| index))
    }
}

impl Op {
    /// Whether it only annotates the code, and costs nothing.
    #[inline(always)]
    pub fn is_mark(&self) -> bool {
        matches!(
            self,
            Op::Statement(_)
                | Op::Join { .. }
                | Op::Undefine(_)
                | Op::UndefineMemory(_)
                | Op::Lap { .. }
                | Op::Agree(_)
        )
    }

    /// Where a load, store or atomic goes, and how many bytes it moves.
    pub fn access(&self) -> Option<(&Address, u8)> {
        match self {
            Op::Load(access) | Op::Store(access) => Some((&access.address, access.bytes)),
            Op::Atomic(atomic) => Some((&atomic.address, atomic.scalar.size() as u8)),
            _ => None,
        }
    }

    /// The result of an instruction that only computes.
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
            Op::Load(access) => access.parts.iter().map(|(_, reg)| *reg).collect(),
            Op::Atomic(atomic) => vec![atomic.dst],
            Op::Barrier(barrier) => barrier.count.iter().map(|(dst, _)| *dst).collect(),
            Op::Collective(collective) => vec![collective.dst],
            _ => self
                .clone()
                .result_mut()
                .map(|dst| *dst)
                .into_iter()
                .collect(),
        }
    }

    pub fn reads(&self) -> Vec<Reg> {
        match self {
            Op::Move { src: a, .. }
            | Op::Unary { a, .. }
            | Op::Convert { a, .. }
            | Op::Round { a, .. }
            | Op::Query { axis: a, .. } => vec![*a],
            Op::Assert(a)
            | Op::Fence(_, a)
            | Op::Clear(a)
            | Op::Branch { test: a, .. }
            | Op::Switch { value: a, .. } => vec![*a],
            Op::Binary { a, b, .. } | Op::Compare { a, b, .. } => vec![*a, *b],
            Op::Select { test, yes, no, .. } => vec![*test, *yes, *no],
            Op::Math {
                function,
                arguments,
                ..
            } => arguments[..function.arity].to_vec(),
            Op::Address { address, .. } => address.registers().collect(),
            Op::Load(access) => access.address.registers().collect(),
            Op::Store(access) => access
                .address
                .registers()
                .chain(access.parts.iter().map(|(_, reg)| *reg))
                .collect(),
            Op::Atomic(atomic) => atomic
                .address
                .registers()
                .chain([atomic.operand])
                .chain(atomic.expected)
                .collect(),
            Op::Barrier(barrier) => std::iter::once(barrier.flags)
                .chain(barrier.count.map(|(_, predicate)| predicate))
                .collect(),
            Op::Collective(collective) => collective
                .mask
                .into_iter()
                .chain([collective.value])
                .chain(collective.lane)
                .collect(),
            Op::Print(arguments) => arguments
                .iter()
                .flat_map(|(_, regs)| regs)
                .copied()
                .collect(),
            _ => Vec::new(),
        }
    }
}

//! Checks that every register exists, and that the fixed ones have values and keep them.

use std::collections::HashSet;

use super::error::{FixedFault, OpFault, VerifyError};
use crate::ir::{Fixed, Kernel, Op, Pc, Reg, Width};

/// The registers that a kernel declares.
pub struct RegisterTable<'a> {
    kernel: &'a Kernel,
    fixed: HashSet<Reg>,
}

impl<'a> RegisterTable<'a> {
    pub fn of(kernel: &'a Kernel) -> Result<RegisterTable<'a>, VerifyError> {
        let mut table = RegisterTable {
            kernel,
            fixed: HashSet::new(),
        };
        for &(reg, ref value) in &kernel.fixed {
            let declared = table.declare_fixed(reg, value);
            declared.map_err(|fault| VerifyError::Fixed { reg, fault })?;
        }
        Ok(table)
    }

    fn declare_fixed(&mut self, reg: Reg, value: &Fixed) -> Result<(), FixedFault> {
        if !reg.is_fixed() {
            return Err(FixedFault::NotMarked);
        }
        if !self.is_in_range(reg) {
            return Err(FixedFault::OutOfRange);
        }
        if !self.fixed.insert(reg) {
            return Err(FixedFault::ListedTwice);
        }
        if !can_hold(reg, value) {
            return Err(FixedFault::WrongWidth);
        }
        match *value {
            Fixed::Private(object) if object >= self.kernel.private.len() => {
                Err(FixedFault::NoSuchObject)
            }
            _ => Ok(()),
        }
    }

    pub fn check_operands(&self, pc: Pc) -> Result<(), OpFault> {
        let op = self.kernel.op(pc);
        let changed = changed_by(op);
        for &reg in changed.iter().chain(&consulted_by(op)) {
            self.check_declared(reg)?;
        }
        if let Some(&reg) = changed.iter().find(|reg| reg.is_fixed()) {
            return Err(OpFault::WritesFixed(reg));
        }
        match self.kernel.origins[pc as usize].assigns {
            Some((_, reg)) if !changed.contains(&reg) => Err(OpFault::AssignsUnwritten(reg)),
            _ => Ok(()),
        }
    }

    fn check_declared(&self, reg: Reg) -> Result<(), OpFault> {
        if !self.is_in_range(reg) {
            return Err(OpFault::RegisterOutOfRange(reg));
        }
        let has_fixed_value = self.fixed.contains(&reg.into_fixed());
        if reg.is_fixed() && !has_fixed_value {
            return Err(OpFault::FixedWithoutValue(reg));
        }
        if !reg.is_fixed() && has_fixed_value {
            return Err(OpFault::FixedNotMarked(reg));
        }
        Ok(())
    }

    fn is_in_range(&self, reg: Reg) -> bool {
        reg.index() < self.kernel.register_count(reg.width()) as usize
    }
}

fn can_hold(reg: Reg, value: &Fixed) -> bool {
    match *value {
        Fixed::Bits(bits) => reg.is_wide() || u32::try_from(bits).is_ok(),
        Fixed::Argument { scalar, .. } => reg.width() == Width::of(scalar),
        Fixed::Variable(_) | Fixed::Private(_) | Fixed::Text(_) => reg.is_wide(),
    }
}

/// What [`Op::writes`] gives, and the registers that marks change.
fn changed_by(op: &Op) -> Vec<Reg> {
    match op {
        Op::Lap { counter, .. } => vec![*counter],
        Op::Undefine(regs) => regs.to_vec(),
        _ => op.writes(),
    }
}

/// What [`Op::reads`] gives, and the registers that are read only on behalf of the checks and the scheduler.
fn consulted_by(op: &Op) -> Vec<Reg> {
    let mut regs = op.reads();
    match op {
        Op::UndefineMemory(reg) | Op::Agree(reg) => regs.push(*reg),
        Op::Math { arguments, .. } => regs.extend(arguments),
        Op::Barrier(barrier) => regs.extend(&barrier.laps),
        Op::Repeat { deciding, .. } => regs.extend(deciding.iter().flatten()),
        _ => {}
    }
    regs
}

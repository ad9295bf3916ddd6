//! The register allocator. Registers are taken as on a stack, and given back when their scope ends.

use std::collections::{HashMap, HashSet};

use crate::ir::{Fixed, Kernel, Reg, Width};
use crate::lang::scalar::Scalar;

#[derive(Default)]
pub struct RegisterAllocator {
    narrow: RegisterPool,
    wide: RegisterPool,
    /// The registers in use, newest last.
    live: Vec<Reg>,
    pinned: HashSet<Reg>,
    /// The fixed registers in the order in which they were made, and the same by their value.
    fixed: Vec<(Reg, Fixed)>,
    fixed_by_value: HashMap<(Fixed, Width), Reg>,
}

/// The registers of one width.
#[derive(Default)]
struct RegisterPool {
    count: u32,
    free: Vec<Reg>,
}

/// The point to which the stack of live registers is cut back.
pub struct RegisterScope(usize);

impl RegisterAllocator {
    /// A register for a `scalar`, until the innermost scope ends.
    pub fn allocate(&mut self, scalar: Scalar) -> Reg {
        let width = Width::of(scalar);
        let reused = self.pool(width).free.pop();
        let reg = reused.unwrap_or_else(|| self.never_used(width));
        self.live.push(reg);
        reg
    }

    /// The one register that holds `value` as a `scalar`.
    pub fn fixed(&mut self, value: Fixed, scalar: Scalar) -> Reg {
        let width = Width::of(scalar);
        let key = (value.clone(), width);
        if let Some(&reg) = self.fixed_by_value.get(&key) {
            return reg;
        }
        let reg = self.never_used(width).into_fixed();
        self.fixed.push((reg, value));
        self.fixed_by_value.insert(key, reg);
        reg
    }

    /// Marks registers that are more than one instruction's temporary result: they belong to a variable, or several
    /// instructions write them. The instruction that wrote one last must not be made to write elsewhere.
    pub fn pin(&mut self, regs: &[Reg]) {
        self.pinned.extend(regs);
    }

    pub fn is_pinned(&self, reg: Reg) -> bool {
        self.pinned.contains(&reg)
    }

    pub fn open_scope(&self) -> RegisterScope {
        RegisterScope(self.live.len())
    }

    /// Frees what the scope took. Lanes share nothing, so that is safe even while other lanes are parked inside it.
    pub fn close_scope(&mut self, scope: RegisterScope) {
        for reg in self.live.split_off(scope.0).into_iter().rev() {
            self.pinned.remove(&reg);
            self.pool(reg.width()).free.push(reg);
        }
    }

    pub fn count(&self) -> usize {
        (self.narrow.count + self.wide.count) as usize
    }

    /// Tells the kernel which registers it has.
    pub fn declare_in(self, kernel: &mut Kernel) {
        kernel.registers = [self.narrow.count, self.wide.count];
        kernel.fixed = self.fixed;
    }

    fn never_used(&mut self, width: Width) -> Reg {
        let pool = self.pool(width);
        let reg = Reg::new(width, pool.count);
        pool.count += 1;
        reg
    }

    fn pool(&mut self, width: Width) -> &mut RegisterPool {
        match width {
            Width::Narrow => &mut self.narrow,
            Width::Wide => &mut self.wide,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_register_is_reused_after_its_scope_for_the_same_width_only() {
        let mut registers = RegisterAllocator::default();
        let scope = registers.open_scope();
        let first = registers.allocate(Scalar::I32);
        registers.pin(&[first]);
        registers.close_scope(scope);
        assert_eq!(registers.allocate(Scalar::F64), Reg::new(Width::Wide, 0));
        assert_eq!(registers.allocate(Scalar::F32), first);
        assert!(!registers.is_pinned(first));
    }

    #[test]
    fn a_constant_has_one_register_for_each_width() {
        let mut registers = RegisterAllocator::default();
        let narrow = registers.fixed(Fixed::Bits(1), Scalar::I32);
        assert_eq!(registers.fixed(Fixed::Bits(1), Scalar::U8), narrow);
        assert_ne!(registers.fixed(Fixed::Bits(1), Scalar::I64), narrow);
        assert_eq!(registers.count(), 2);
    }
}

//! Reads and writes a location: with moves if it is in registers, and with loads and stores if it is in memory.

use super::context::{Location, Lowering, MemoryLocation};
use super::error::Lowered;
use crate::ir::{Access, Address, Op, Reg};
use crate::lang::scalar::Scalar;
use crate::lang::types::{Leaf, Type};

impl Location {
    /// The registers that a value was computed into, which belong to no variable.
    pub fn of_value(regs: Vec<Reg>) -> Location {
        let variable = None;
        Location::Registers { regs, variable }
    }

    /// The part of a location in memory that starts `offset` bytes in.
    pub fn part_at(&self, offset: u64) -> Location {
        let Location::Memory(whole) = self else {
            return self.clone();
        };
        // The part is aligned to the largest power of two that divides both.
        let alignment = 1 << (whole.alignment | offset).trailing_zeros();
        Location::Memory(MemoryLocation {
            address: whole.address.plus(offset as i64),
            alignment,
            volatile: whole.volatile,
        })
    }
}

impl Lowering<'_> {
    /// Memory that is aligned as `ty` requires.
    pub fn aligned_location(&self, address: Address, ty: &Type) -> Location {
        Location::Memory(MemoryLocation {
            address,
            alignment: self.program.layouts.alignment(ty),
            volatile: false,
        })
    }

    pub fn read(&mut self, location: &Location, ty: &Type) -> Lowered<Vec<Reg>> {
        match location {
            Location::Registers { regs, .. } => Ok(regs.clone()),
            Location::Memory(memory) => {
                let value = self.registers_for(ty)?;
                for access in self.accesses(memory, ty, &value) {
                    self.emit(Op::Load(access.into()));
                }
                Ok(value)
            }
            Location::Components(components) => {
                let mut value = Vec::new();
                for component in components {
                    value.extend(self.read(component, &one_component_of(ty))?);
                }
                Ok(value)
            }
        }
    }

    /// Gives the registers that hold the value afterwards.
    pub fn write(&mut self, location: &Location, ty: &Type, value: Vec<Reg>) -> Lowered<Vec<Reg>> {
        match location {
            Location::Registers { regs, variable } => {
                let is_written = self.assign_registers(regs, &value);
                // The scope shows a scalar variable's value as of the op that assigns it.
                if is_written
                    && ty.scalar().is_some()
                    && let Some(variable) = variable
                    && let Some(origin) = self.kernel.origins.last_mut()
                {
                    origin.assigns = Some((*variable, regs[0]));
                }
                Ok(regs.clone())
            }
            Location::Memory(memory) => {
                for access in self.accesses(memory, ty, &value) {
                    self.emit(Op::Store(access.into()));
                }
                Ok(value)
            }
            Location::Components(components) => {
                for (component, &reg) in components.iter().zip(&value) {
                    self.write(component, &one_component_of(ty), vec![reg])?;
                }
                Ok(value)
            }
        }
    }

    /// Reads a value's bytes as another type, by way of private memory.
    pub fn reinterpret(&mut self, value: Vec<Reg>, from: &Type, to: &Type) -> Lowered<Vec<Reg>> {
        let layouts = &self.program.layouts;
        let larger = std::cmp::max_by_key(from, to, |ty| layouts.size(ty));
        let scratch = self.private_object(None, larger);
        self.emit(Op::Clear(scratch.base));
        self.write(&self.aligned_location(scratch, from), from, value)?;
        self.read(&self.aligned_location(scratch, to), to)
    }

    /// Cuts a value into the widest accesses that its alignment allows.
    fn accesses(&self, memory: &MemoryLocation, ty: &Type, value: &[Reg]) -> Vec<Access> {
        let alignment = memory.alignment.min(self.program.layouts.alignment(ty));
        let unit = alignment.min(Access::MAX_BYTES);
        // A half keeps its own type here, so that the scope shows the number and not its bits.
        let leaves = self.program.layouts.leaves(ty);
        let parts: Vec<(Leaf, Reg)> = leaves.into_iter().zip(value.iter().copied()).collect();
        let mut accesses = Vec::new();
        for parts in parts.chunk_by(|(a, _), (b, _)| a.offset / unit == b.offset / unit) {
            // A member of a packed struct may start in one unit and end in the next. If that makes the access too
            // long, it goes alone and unaligned.
            let fits = |(leaf, _): &(Leaf, Reg)| {
                leaf.offset % unit + leaf.scalar.size() <= Access::MAX_BYTES
            };
            let (fitting, overhanging): (Vec<_>, Vec<_>) = parts.iter().copied().partition(fits);
            if !fitting.is_empty() {
                accesses.push(access(memory, unit, fitting));
            }
            for part in overhanging {
                accesses.push(access(memory, 1, vec![part]));
            }
        }
        accesses
    }

    /// Makes `targets` hold what `sources` do. Says whether the last op is then one that writes a target.
    pub fn assign_registers(&mut self, targets: &[Reg], sources: &[Reg]) -> bool {
        if let (&[target], &[source]) = (targets, sources)
            && self.redirect_last_result(source, target)
        {
            return true;
        }
        // In `v.xy = v.yx` the first move would spoil the source of the second, so that is saved first.
        let mut sources = sources.to_vec();
        for (index, source) in sources.iter_mut().enumerate() {
            if targets[..index].contains(source) {
                *source = self.copy(*source);
            }
        }
        let mut has_moved = false;
        for (&dst, src) in targets.iter().zip(sources) {
            if dst != src {
                self.emit(Op::Move { dst, src });
                has_moved = true;
            }
        }
        has_moved
    }

    /// Saves a move, if the last op computed `temporary`, by making it write `target` instead.
    fn redirect_last_result(&mut self, temporary: Reg, target: Reg) -> bool {
        if self.registers.is_pinned(temporary) {
            return false;
        }
        match self.kernel.ops.last_mut().and_then(Op::result_mut) {
            Some(result) if *result == temporary => {
                *result = target;
                true
            }
            _ => false,
        }
    }

    /// A new register with the value that `src` has now.
    pub fn copy(&mut self, src: Reg) -> Reg {
        let bits = if src.is_wide() {
            Scalar::U64
        } else {
            Scalar::U32
        };
        self.compute(bits, |dst| Op::Move { dst, src })
    }

    pub fn copy_value(&mut self, value: &[Reg]) -> Vec<Reg> {
        value.iter().map(|&reg| self.copy(reg)).collect()
    }
}

/// One access for the `parts` of a value that start in the same aligned `unit` of bytes.
fn access(memory: &MemoryLocation, unit: u64, mut parts: Vec<(Leaf, Reg)>) -> Access {
    let (first, _) = parts[0];
    let start = first.offset / unit * unit;
    let mut bytes = unit;
    for (leaf, _) in &mut parts {
        leaf.offset -= start;
        // A member of a packed struct may be larger than the unit.
        bytes = bytes.max(leaf.offset + leaf.scalar.size());
    }
    Access {
        address: memory.address.plus(start as i64),
        bytes: bytes as u8,
        alignment: unit as u8,
        parts,
        volatile: memory.volatile,
        polled: false,
    }
}

fn one_component_of(vector: &Type) -> Type {
    Type::Scalar(vector.element().unwrap_or(Scalar::I32))
}

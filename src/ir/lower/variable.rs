//! Gives each private variable its location and its first value.

use super::context::{Location, Lowering};
use super::error::Lowered;
use crate::ir::Op;
use crate::lang::evaluate::part_offsets;
use crate::lang::tree::{Expr, ExprKind, VariableId};
use crate::lang::types::Type;

/// A larger variable lives in private memory even if its address is never taken.
const MAX_BYTES_IN_REGISTERS: u64 = 256;

impl Lowering<'_> {
    /// Brings a variable into scope. With no initializer it is undefined, even on a loop's second iteration.
    pub fn declare(&mut self, id: VariableId, initializer: Option<&Expr>) -> Lowered<Location> {
        let location = self.allocate_variable(id)?;
        match initializer {
            Some(initializer) => self.initialize(&location, initializer)?,
            None => self.undefine(&location),
        }
        Ok(location)
    }

    pub fn allocate_variable(&mut self, id: VariableId) -> Lowered<Location> {
        let ty = &self.program.variables[id].ty;
        let needs_memory = self.usage.addressed.contains(&id)
            || matches!(ty, Type::Array(..))
            || self.program.layouts.size(ty) > MAX_BYTES_IN_REGISTERS;
        let location = if needs_memory {
            let address = self.private_object(Some(id), ty);
            self.aligned_location(address, ty)
        } else {
            Location::Registers {
                regs: self.pinned_registers_for(ty)?,
                variable: Some(id),
            }
        };
        self.locations.insert(id, location.clone());
        Ok(location)
    }

    fn undefine(&mut self, location: &Location) {
        let mark = match location {
            Location::Registers { regs, .. } => Op::Undefine(regs[..].into()),
            Location::Memory(memory) => Op::UndefineMemory(memory.address.base),
            Location::Components(_) => return,
        };
        self.emit(mark);
    }

    /// An array or a struct in memory is cleared and then filled piece by piece, so that it may be of any size.
    fn initialize(&mut self, location: &Location, initializer: &Expr) -> Lowered<()> {
        let ty = &initializer.ty;
        let is_braced = matches!(initializer.kind, ExprKind::Aggregate(_) | ExprKind::Zero);
        let is_piecewise = is_braced && !ty.is_vector() && ty.pointee().is_none();
        if is_piecewise && let Location::Memory(memory) = location {
            self.emit(Op::Clear(memory.address.base));
            return self.fill_cleared(location, initializer);
        }
        self.initialize_whole(location, initializer)
    }

    /// Stores the pieces of `initializer` that are not zero.
    fn fill_cleared(&mut self, location: &Location, initializer: &Expr) -> Lowered<()> {
        match &initializer.kind {
            ExprKind::Zero => Ok(()),
            ExprKind::Constant(constant) if constant.bits == 0 => Ok(()),
            ExprKind::Aggregate(parts) if !initializer.ty.is_vector() => {
                let offsets = part_offsets(&self.program.layouts, &initializer.ty, parts);
                for (part, offset) in parts.iter().zip(offsets) {
                    self.fill_cleared(&location.part_at(offset), part)?;
                }
                Ok(())
            }
            _ => self.initialize_whole(location, initializer),
        }
    }

    fn initialize_whole(&mut self, location: &Location, initializer: &Expr) -> Lowered<()> {
        self.with_scope(|this| {
            let value = this.value(initializer)?;
            this.write(location, &initializer.ty, value)?;
            Ok(())
        })
    }
}

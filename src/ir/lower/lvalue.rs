//! Finds the location that an lvalue names.

use super::context::{Location, Lowering};
use super::error::Lowered;
use crate::ir::Fixed;
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind, VariableId};
use crate::lang::types::{Space, Type};

impl Lowering<'_> {
    /// Where `expr` is. A value that is no lvalue is in the registers that it is computed into.
    pub fn locate(&mut self, expr: &Expr) -> Lowered<Location> {
        let mut location = self.with_span(expr.span, |this| this.locate_by_kind(expr))?;
        if let Location::Memory(memory) = &mut location {
            memory.volatile = expr.place.is_some_and(|qualifiers| qualifiers.volatile);
        }
        Ok(location)
    }

    fn locate_by_kind(&mut self, expr: &Expr) -> Lowered<Location> {
        match &expr.kind {
            ExprKind::Variable(id) => self.locate_variable(*id, &expr.ty),
            ExprKind::String(bytes) => {
                let address = self.fixed_address(Fixed::Text(bytes.clone()));
                Ok(self.aligned_location(address, &expr.ty))
            }
            ExprKind::Deref(pointer) => {
                let address = self.address(pointer)?;
                Ok(self.aligned_location(address, &expr.ty))
            }
            ExprKind::Temporary(id, initializer) => self.declare(*id, Some(initializer)),
            ExprKind::Member(whole, index) => self.locate_member(whole, *index, &expr.ty),
            ExprKind::Swizzle(vector, picks) => self.locate_swizzle(vector, picks, &expr.ty),
            _ => Ok(Location::of_value(self.value(expr)?)),
        }
    }

    fn locate_variable(&mut self, id: VariableId, ty: &Type) -> Lowered<Location> {
        if self.program.variables[id].space != Space::Private {
            let address = self.fixed_address(Fixed::Variable(id));
            return Ok(self.aligned_location(address, ty));
        }
        match self.locations.get(&id) {
            Some(location) => Ok(location.clone()),
            // A `case` may jump past a declaration, and a variable may be named in its own first value.
            None => self.allocate_variable(id),
        }
    }

    fn locate_member(&mut self, whole: &Expr, index: usize, ty: &Type) -> Lowered<Location> {
        let layouts = &self.program.layouts;
        let fields = layouts.fields(&whole.ty);
        let location = self.locate(whole)?;
        let Location::Registers { regs, .. } = location else {
            return Ok(location.part_at(fields[index].offset));
        };
        if layouts.is_union(&whole.ty) {
            return Ok(Location::of_value(self.reinterpret(regs, &whole.ty, ty)?));
        }
        let leaf_count = |ty: &Type| layouts.leaves(ty).len();
        let earlier_fields = fields[..index].iter();
        let first: usize = earlier_fields.map(|field| leaf_count(&field.ty)).sum();
        let own = &regs[first..first + leaf_count(ty)];
        Ok(Location::of_value(own.to_vec()))
    }

    fn locate_swizzle(&mut self, vector: &Expr, picks: &[u8], ty: &Type) -> Lowered<Location> {
        let location = self.locate(vector)?;
        if let Location::Registers { regs, .. } = location {
            let picked = picks.iter().map(|&pick| regs[usize::from(pick)]);
            return Ok(Location::of_value(picked.collect()));
        }
        let component_bytes = ty.element().map_or(0, Scalar::size);
        let component = |&pick: &u8| location.part_at(u64::from(pick) * component_bytes);
        Ok(match picks {
            [only] => component(only),
            several => Location::Components(several.iter().map(component).collect()),
        })
    }
}

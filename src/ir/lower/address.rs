//! Lowers pointer expressions, folding as much of their arithmetic as possible into an access's addressing mode.

use super::context::{Location, Lowering};
use super::error::{LowerCause, Lowered};
use crate::ir::{Address, Op, Reg};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::{Expr, ExprKind};

impl Lowering<'_> {
    /// The address that `pointer` holds.
    pub fn address(&mut self, pointer: &Expr) -> Lowered<Address> {
        match &pointer.kind {
            ExprKind::AddressOf(target) => match self.locate(target)? {
                Location::Memory(memory) => Ok(memory.address),
                _ => Err(LowerCause::NoAddress.at(target.span)),
            },
            // A cast from one pointer to another changes no bits.
            ExprKind::Convert(inner) if inner.ty.pointee().is_some() => {
                self.with_span(inner.span, |this| this.address(inner))
            }
            ExprKind::Offset(base, index) => {
                let element_bytes = match pointer.ty.pointee() {
                    Some((element, _)) => self.program.layouts.size(element),
                    None => 1,
                };
                self.element_address(base, index, element_bytes as i64)
            }
            _ => Ok(Address::of(self.scalar_value(pointer)?)),
        }
    }

    /// Puts an address into one register.
    pub fn pointer_to(&mut self, address: Address) -> Reg {
        if address.index.is_none() && address.offset == 0 {
            return address.base;
        }
        let address = Box::new(address);
        self.compute(Scalar::U64, |dst| Op::Address { dst, address })
    }

    /// The address of `base[index]`, whose elements take `scale` bytes each.
    fn element_address(&mut self, base: &Expr, index: &Expr, scale: i64) -> Lowered<Address> {
        let mut address = self.with_span(base.span, |this| this.address(base))?;
        if let Some(constant) = index.as_constant() {
            let elements = constant.as_integer() as i64;
            return Ok(address.plus(elements.wrapping_mul(scale)));
        }
        let index = without_widening(index);
        let scalar = index.ty.scalar().unwrap_or(Scalar::I32).promoted();
        let mut index = self.scalar_value(index)?;
        // An address has room for one index only.
        if let Some((row, row_scalar)) = address.index {
            let is_row_of_array = matches!(base.kind, ExprKind::AddressOf(_));
            let are_alike = row_scalar == scalar && scalar.size() == 4;
            let row_is_whole_elements = scale > 0 && address.scale % scale == 0;
            if is_row_of_array && are_alike && row_is_whole_elements {
                // `tile[y][x]` becomes `y * width + x`, as a compiler would make it.
                let width = self.constant(scalar, (address.scale / scale) as u64);
                let row_start = self.binary(BinaryOp::Multiply, scalar, row, width);
                index = self.binary(BinaryOp::Add, scalar, row_start, index);
            } else {
                address = Address::of(self.pointer_to(address));
            }
        }
        Ok(Address {
            index: Some((index, scalar)),
            scale,
            ..address
        })
    }
}

/// An access extends its index to 64 bits by itself, so a conversion that does only that can be skipped.
fn without_widening(index: &Expr) -> &Expr {
    let is_wide = index.ty.scalar().is_some_and(|scalar| scalar.size() == 8);
    match &index.kind {
        ExprKind::Convert(inner) if is_wide && inner.ty.is_integer() => inner,
        _ => index,
    }
}

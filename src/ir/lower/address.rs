//! Lowers pointer expressions, folding as much of their arithmetic as possible into an access's addressing mode.

use super::context::{Location, Lowering};
use super::error::{LowerCause, Lowered};
use crate::ir::{Address, MemberArray, Op, Reg};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;

impl Lowering<'_> {
    /// The address that `pointer` holds.
    pub fn address(&mut self, pointer: &Expr) -> Lowered<Address> {
        match &pointer.kind {
            ExprKind::AddressOf(target) => match self.locate(target)? {
                Location::Memory(memory) => Ok(memory.address),
                _ => Err(LowerCause::NoAddress.at(target.span)),
            },
            // A cast from one pointer to another changes no bits, but lets it range over the whole allocation.
            ExprKind::Convert(inner) if inner.ty.pointee().is_some() => {
                let address = self.with_span(inner.span, |this| this.address(inner))?;
                Ok(Address {
                    member: None,
                    ..address
                })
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
        let address = Box::new(Address {
            member: None,
            ..address
        });
        self.compute(Scalar::U64, |dst| Op::Address { dst, address })
    }

    /// The address of `base[index]`, whose elements take `scale` bytes each.
    fn element_address(&mut self, base: &Expr, index: &Expr, scale: i64) -> Lowered<Address> {
        let mut address = self.with_span(base.span, |this| this.address(base))?;
        if let Some(length) = self.member_length(base) {
            address = self.confine_to_member(address, index, length, scale);
        }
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

    /// The length of the array that `pointer` has decayed from, if that is a member of a struct.
    fn member_length(&self, pointer: &Expr) -> Option<u64> {
        let ExprKind::AddressOf(array) = &pointer.kind else {
            return None;
        };
        let (ExprKind::Member(whole, index), Type::Array(element, length)) =
            (&array.kind, &array.ty)
        else {
            return None;
        };
        let has_decayed = pointer
            .ty
            .pointee()
            .is_some_and(|(item, _)| item == &**element);
        // By an old idiom, a last member with one element stands for as many as there is room for.
        let is_open_ended =
            *length <= 1 && index + 1 == self.program.layouts.fields(&whole.ty).len();
        (has_decayed && !is_open_ended).then_some(*length)
    }

    /// `array` is the address of a member array, which is about to be indexed.
    fn confine_to_member(
        &mut self,
        mut array: Address,
        index: &Expr,
        length: u64,
        scale: i64,
    ) -> Address {
        let (Ok(length), Ok(element_bytes @ 1..)) = (u32::try_from(length), u32::try_from(scale))
        else {
            return array;
        };
        if array.index.is_some() {
            let constant = index.as_constant();
            if constant.is_some_and(|index| (0..length.into()).contains(&index.as_integer())) {
                return array;
            }
            array = Address::of(self.pointer_to(array));
        }
        let start = array.offset;
        array.member = Some(MemberArray {
            start,
            length,
            element_bytes,
        });
        array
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

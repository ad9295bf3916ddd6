//! Takes addresses, and turns arrays into pointers.

use super::Typer;
use super::error::{TypeError, TypeResult};
use super::node::{cast, conditional, decayed_type, lvalue_qualifiers};
use crate::lang::cause::ErrorCause;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Qualifiers;

impl Typer {
    /// The array-to-pointer conversion. Anything but an array is left as it is.
    pub(super) fn decay(&mut self, expr: Expr) -> TypeResult<Expr> {
        if !expr.ty.is_array() {
            return Ok(expr);
        }
        let ty = decayed_type(&expr);
        let pointer = self.address_of(expr)?;
        Ok(Expr { ty, ..pointer })
    }

    /// A pointer to `expr`. An rvalue is first put in a temporary.
    pub(super) fn address_of(&mut self, expr: Expr) -> TypeResult<Expr> {
        let span = expr.span;
        let qualifiers = lvalue_qualifiers(&expr);
        let is_lvalue = qualifiers.is_some();
        let ty = expr.ty.clone().pointer(qualifiers.unwrap_or_default());
        match expr.kind {
            // `&*p` is `p`. An array keeps its `&`, because decaying changes that node's type.
            ExprKind::Deref(pointer) if !expr.ty.is_array() => {
                Ok(Expr::new(pointer.kind, pointer.ty, span))
            }
            ExprKind::Conditional(condition, then, otherwise) if is_lvalue => {
                let then = cast(self.address_of(*then)?, &ty);
                let otherwise = cast(self.address_of(*otherwise)?, &ty);
                Ok(conditional(*condition, then, otherwise, span))
            }
            ExprKind::Swizzle(..) if is_lvalue && !self.function.is_built_in => {
                Err(TypeError::AddressOfComponent.at(span))
            }
            _ => {
                let object = self.materialize(expr);
                Ok(Expr::new(ExprKind::AddressOf(object.into()), ty, span))
            }
        }
    }

    /// Makes an lvalue of an rvalue, by storing it in a temporary.
    fn materialize(&mut self, expr: Expr) -> Expr {
        if expr.is_lvalue() {
            return expr;
        }
        let ty = expr.ty.clone();
        let span = expr.span;
        let kind = match expr.kind {
            // A field may be an array, which cannot be copied alone, so the whole struct is stored.
            ExprKind::Member(whole, index) => {
                ExprKind::Member(self.materialize(*whole).into(), index)
            }
            _ => ExprKind::Temporary(self.new_variable("", ty.clone(), span), expr.into()),
        };
        Expr::lvalue(kind, ty, Qualifiers::default(), span)
    }
}

//! Inheritance. A base that holds data is an unnamed first field, and an empty one takes no room.

use std::rc::Rc;

use super::convert::{cast, deref};
use super::scope::not_a;
use super::{Typed, Typer};
use crate::lang::syntax::{self, TypeExpr};
use crate::lang::tree::Expr;
use crate::lang::types::{StructId, Type};

#[derive(Clone)]
pub struct Base {
    pub ty: Type,
    pub field: Option<usize>,
}

impl Typer {
    /// Lets the struct see its bases' members, and gives the fields that hold them.
    pub(super) fn inherit(
        &mut self,
        StructId(id): StructId,
        bases: &[TypeExpr],
    ) -> Typed<Vec<Rc<syntax::Variable>>> {
        let mut fields = Vec::new();
        for syntax in bases {
            let ty = self.resolve(syntax)?.ty;
            let inner = self
                .info(&ty)
                .ok_or_else(|| not_a(&ty.to_string(), "struct", syntax.span))?
                .scope;
            self.require_complete(&ty, syntax.span)?;
            let seen = [&[inner], &self.scopes[inner].usings[..]].concat();
            self.scopes[self.structs[id].scope]
                .usings
                .extend(seen.into_iter().take(MAX_ANCESTORS));
            let field = (!self.program.layouts.fields(&ty).is_empty()).then_some(fields.len());
            fields.extend(field.map(|_| {
                let (name, specifiers) = Default::default();
                Rc::new(syntax::Variable {
                    name,
                    span: syntax.span,
                    ty: syntax.clone(),
                    specifiers,
                    initializer: None,
                })
            }));
            self.structs[id].bases.push(Base { ty, field });
        }
        Ok(fields)
    }

    pub(super) fn bases(&self, ty: &Type) -> &[Base] {
        self.info(ty).map_or(&[], |info| &info.bases)
    }

    pub(super) fn derives(&self, ty: &Type, ancestor: &Type) -> bool {
        self.info(ty)
            .zip(self.info(ancestor))
            .is_some_and(|(own, other)| self.scopes[own.scope].usings.contains(&other.scope))
    }

    /// The part of `object` that is an `ancestor`, or `object` itself if it has none.
    pub(super) fn upcast(&mut self, object: Expr, ancestor: &Type) -> Typed<Expr> {
        let leads_there = |base: &&Base| base.ty == *ancestor || self.derives(&base.ty, ancestor);
        let (span, qualifiers) = (object.span, object.place.unwrap_or_default());
        match self
            .bases(&object.ty)
            .iter()
            .find(leads_there)
            .map(|base| base.field)
        {
            None => Ok(object),
            Some(Some(index)) => self.upcast(self.field(object, index, span), ancestor),
            Some(None) => Ok(deref(cast(
                self.address_of(object)?,
                &ancestor.clone().pointer(qualifiers),
            ))),
        }
    }
}

/// Bounds what a lattice of templates can cost.
const MAX_ANCESTORS: usize = 256;

//! Inheritance. A base that holds data is an unnamed first field, and an empty one takes no room.

use std::iter;
use std::rc::Rc;

use super::Typer;
use super::entity::{BaseClass, ScopeId};
use super::error::{TypeResult, WantedEntity, wrong_entity};
use super::node::{cast, deref};
use crate::lang::parse::syntax::{Specifiers, TypeExpr, VariableDecl};
use crate::lang::tree::Expr;
use crate::lang::types::{StructId, Type};

/// A lattice of templates can double the number of ancestors at each level.
const MAX_ANCESTORS_PER_BASE: usize = 256;

impl Typer {
    /// Lets the struct see its bases' members, and gives the fields that hold the bases.
    pub(super) fn inherit(
        &mut self,
        id: StructId,
        bases: &[TypeExpr],
    ) -> TypeResult<Vec<Rc<VariableDecl>>> {
        let mut fields = Vec::new();
        for syntax in bases {
            let ty = self.resolve(syntax)?.ty;
            let Some(base) = self.struct_info(&ty) else {
                return Err(wrong_entity(
                    &ty.to_string(),
                    WantedEntity::Struct,
                    syntax.span,
                ));
            };
            self.require_complete(&ty, syntax.span)?;
            self.import_ancestors(self.structs[id.0].scope, base.scope);
            let mut field = None;
            if !self.program.layouts.fields(&ty).is_empty() {
                field = Some(fields.len());
                let holder = VariableDecl::unnamed(syntax.clone(), Specifiers::default());
                fields.push(Rc::new(holder));
            }
            self.structs[id.0].bases.push(BaseClass { ty, field });
        }
        Ok(fields)
    }

    fn import_ancestors(&mut self, derived: ScopeId, base: ScopeId) {
        let ancestors = iter::once(base).chain(self.scopes[base].imports.clone());
        let imports = &mut self.scopes[derived].imports;
        imports.extend(ancestors.take(MAX_ANCESTORS_PER_BASE));
    }

    /// The direct bases of `ty`.
    pub(super) fn bases(&self, ty: &Type) -> &[BaseClass] {
        self.struct_info(ty).map_or(&[], |info| &info.bases)
    }

    pub(super) fn is_derived_from(&self, ty: &Type, ancestor: &Type) -> bool {
        match (self.struct_info(ty), self.struct_info(ancestor)) {
            (Some(derived), Some(base)) => self.scopes[derived.scope].imports.contains(&base.scope),
            _ => false,
        }
    }

    /// The part of `object` that is an `ancestor`, or `object` itself if it has none.
    pub(super) fn upcast(&mut self, object: Expr, ancestor: &Type) -> TypeResult<Expr> {
        let leads_there =
            |base: &&BaseClass| base.ty == *ancestor || self.is_derived_from(&base.ty, ancestor);
        let Some(base) = self.bases(&object.ty).iter().find(leads_there) else {
            return Ok(object);
        };
        if let Some(index) = base.field {
            let span = object.span;
            return self.upcast(self.field(object, index, span), ancestor);
        }
        // Nothing can be read from an empty base, so any address serves for it.
        let pointer = ancestor.clone().pointer(object.qualifiers());
        Ok(deref(cast(self.address_of(object)?, &pointer)))
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::typing::error::TypeError;
    use crate::lang::typing::testing::cuda;

    const FAMILY: &str = "struct A { int a; }; struct B { int b; }; struct C : A, B { int c; };
        struct D : C {}; int get(B value) { return value.b; }";

    #[test]
    fn an_ancestor_is_found_through_any_base() {
        let mut file = cuda(FAMILY);
        assert_eq!(file.value("D{1, 2, 3}.b"), 2);
        assert_eq!(file.value("get(D{1, 2, 3})"), 2);
    }

    #[test]
    fn a_base_does_not_convert_to_what_derives_from_it() {
        let error = cuda(FAMILY).error_of("(C)B{1}");
        assert!(matches!(error, TypeError::NoConversion { .. }));
    }
}

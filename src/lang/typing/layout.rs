//! Completes a struct: registers its members, and places its fields by C's rules.

use std::rc::Rc;

use super::Typer;
use super::entity::{DeclaredType, Entity};
use super::error::{
    ConstantPurpose, MAX_ALIGNMENT, TypeError, TypeResult, syntax_error, unsupported,
};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{CONSTRUCTOR, Decl, Specifiers, StructDecl, VariableDecl};
use crate::lang::token::Name;
use crate::lang::types::{Field, Layout, StructId};
use crate::lang::unsupported::Unsupported;

impl Typer {
    /// The current scope is that of the struct's members.
    pub(super) fn define_struct(
        &mut self,
        id: StructId,
        definition: &StructDecl,
    ) -> TypeResult<()> {
        let earlier_assertions = self.assertions.len();
        let mut fields = self.inherit(id, &definition.bases)?;
        for member in &definition.members {
            match member {
                Decl::Variable(field) if !field.specifiers.is_static => fields.push(field.clone()),
                Decl::Invalid(invalid) if invalid.may_be_field => {
                    return Err(syntax_error(&invalid.error));
                }
                other => self.register(other, self.scope),
            }
        }
        let own_assertions = self.assertions.split_off(earlier_assertions);

        let layout = self.lay_out(definition, &fields)?;
        let is_defaulted =
            |member: &Decl| matches!(member, Decl::Function(function) if function.is_defaulted);
        let has_constructor = !self.lookup_in(self.scope, CONSTRUCTOR).is_empty();
        let needs_construction = (has_constructor && !definition.members.iter().any(is_defaulted))
            || fields.iter().any(|field| field.initializer.is_some())
            || (layout.fields.iter()).any(|field| self.needs_construction(&field.ty));
        self.program.layouts.0[id.0] = layout;
        self.structs[id.0].fields = fields;
        self.structs[id.0].needs_construction = needs_construction;

        // These come last, because they may ask for the struct's size.
        for (assertion, _) in own_assertions {
            self.static_assert(&assertion)?;
        }
        Ok(())
    }

    fn lay_out(
        &mut self,
        definition: &StructDecl,
        fields: &[Rc<VariableDecl>],
    ) -> TypeResult<Layout> {
        let mut layout = Layout {
            is_union: definition.is_union,
            packed: definition.specifiers.is_packed,
            alignment: 1,
            ..Layout::default()
        };
        for field in fields {
            self.add_field(&mut layout, field)?;
        }
        let requested = self.requested_alignment(&definition.specifiers)?;
        layout.alignment = layout.alignment.max(requested);
        // As in C++, even an empty struct takes a byte.
        layout.size = layout.size.max(1).next_multiple_of(layout.alignment);
        Ok(layout)
    }

    fn add_field(&mut self, layout: &mut Layout, syntax: &VariableDecl) -> TypeResult<()> {
        let mut declared = self.resolve(&syntax.ty)?;
        if declared.is_reference {
            if !syntax.ty.is_reference() {
                return Err(unsupported(Unsupported::ReferenceFields, syntax.span));
            }
            declared = DeclaredType::plain(declared.stored());
        }
        self.require_complete(&declared.ty, syntax.span)?;

        let mut alignment = self.requested_alignment(&syntax.specifiers)?;
        if !layout.packed && !syntax.specifiers.is_packed {
            alignment = alignment.max(self.program.layouts.alignment(&declared.ty));
        }
        let offset = if layout.is_union {
            0
        } else {
            layout.size.next_multiple_of(alignment)
        };
        layout.size = layout.size.max(offset + self.size(&declared.ty));
        layout.alignment = layout.alignment.max(alignment);

        let field = Field {
            name: syntax.name.clone(),
            ty: declared.ty,
            qualifiers: declared.qualifiers,
            offset,
        };
        self.bind_field(&field);
        layout.fields.push(field);
        Ok(())
    }

    /// Lets methods name the field. An unnamed one lends them the names of its own fields.
    fn bind_field(&mut self, field: &Field) {
        if field.name.is_empty() {
            let inner = self.program.layouts.fields(&field.ty).iter();
            let names: Vec<Name> = inner.map(|inner| inner.name.clone()).collect();
            for name in &names {
                self.bind(self.scope, name, Entity::Field);
            }
        }
        self.bind(self.scope, &field.name, Entity::Field);
    }

    /// What `alignas` or the like asks for, or 1.
    fn requested_alignment(&mut self, specifiers: &Specifiers) -> TypeResult<u64> {
        let Some(syntax) = &specifiers.alignment else {
            return Ok(1);
        };
        let requested = self.integer_constant(syntax, ConstantPurpose::Alignment)?;
        match u64::try_from(requested) {
            Ok(bytes) if bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT => Ok(bytes),
            _ => Err(TypeError::BadAlignment(requested).at(syntax.span)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::cuda;

    /// The offsets of the fields of `S`, and then its size.
    fn offsets_and_size(definition: &str) -> Vec<u64> {
        let program = cuda(&format!("{definition} __global__ void k(S s) {{}}")).program();
        let layout = program.layouts.of(&program.variables[0].ty).unwrap();
        let offsets = layout.fields.iter().map(|field| field.offset);
        offsets.chain([layout.size]).collect()
    }

    #[test]
    fn each_field_is_aligned_and_the_size_is_padded() {
        let plain = "struct S { char a; double b; short c[3]; static int d; };";
        assert_eq!(offsets_and_size(plain), [0, 8, 16, 24]);
    }

    #[test]
    fn a_unions_members_overlap() {
        assert_eq!(
            offsets_and_size("union S { char a[5]; int b; };"),
            [0, 0, 8]
        );
    }

    #[test]
    fn attributes_lower_and_raise_the_alignment() {
        let packed = "struct __attribute__((packed)) S { char a; int b; };";
        assert_eq!(offsets_and_size(packed), [0, 1, 5]);
        let raised = "struct __align__(32) S { char a; alignas(double) char b; };";
        assert_eq!(offsets_and_size(raised), [0, 8, 32]);
    }

    #[test]
    fn an_empty_struct_takes_a_byte_and_an_empty_base_none() {
        assert_eq!(offsets_and_size("struct S {};"), [1]);
        let derived = "struct E {}; struct B { int b; }; struct S : E, B { int s; };";
        assert_eq!(offsets_and_size(derived), [0, 4, 8]);
    }

    #[test]
    fn a_struct_cannot_hold_itself_or_be_aligned_oddly() {
        let error = cuda("struct S { S inner; };").error_of("sizeof(S)");
        assert!(matches!(error, TypeError::IncompleteType(_)));
        let error = cuda("struct alignas(3) S {};").error_of("sizeof(S)");
        assert_eq!(error, TypeError::BadAlignment(3));
    }
}

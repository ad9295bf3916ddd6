//! Prints types and declarations.

use super::literal::scalar_name;
use super::printer::{Printer, identifier};
use super::spaces::{resolved, space_or_global};
use crate::lang::types::{Field, Layout, Space, Type};

/// The name of a scalar or vector type.
pub fn arithmetic_type_name(ty: &Type) -> String {
    match *ty {
        Type::Scalar(scalar) => scalar_name(scalar).into(),
        Type::Vector(element, length) => format!("{}{length}", scalar_name(element)),
        _ => ty.to_string(),
    }
}

fn volatile_prefix(is_volatile: bool) -> &'static str {
    if is_volatile { "volatile " } else { "" }
}

/// The attribute that puts `field` where the front end laid it out, if C would put it elsewhere.
fn placement_attribute(field: &Field, natural_offset: u64, layout: &Layout) -> String {
    if field.offset > natural_offset {
        let offset_alignment = 1 << field.offset.trailing_zeros();
        let alignment = layout.alignment.min(offset_alignment);
        format!(" __attribute__((aligned({alignment})))")
    } else if field.offset < natural_offset && !layout.is_union {
        " __attribute__((packed))".into()
    } else {
        String::new()
    }
}

impl Printer<'_> {
    /// The type as a cast writes it.
    pub(super) fn type_name(&mut self, ty: &Type) -> String {
        self.declaration(ty, "")
    }

    pub(super) fn declaration(&mut self, ty: &Type, declarator: &str) -> String {
        self.qualified_declaration(ty, "", declarator)
    }

    /// The declaration of a variable that itself lies in `space`.
    pub(super) fn declaration_in(&mut self, space: Space, ty: &Type, name: &str) -> String {
        let qualifiers = format!("{} ", space.opencl_name());
        self.qualified_declaration(ty, &qualifiers, name)
    }

    /// C writes a type inside out, so each array or pointer wraps the declarator and hands it to the type within.
    /// `qualifiers` apply to `ty` itself, and end in a space unless there are none.
    fn qualified_declaration(&mut self, ty: &Type, qualifiers: &str, declarator: &str) -> String {
        let specifier = match ty {
            Type::Array(element, length) => {
                // An array whose length was left out still needs one.
                let length = (*length).max(1);
                // `[]` binds tighter than `*`, so a pointer to an array needs brackets.
                let declarator = if declarator.starts_with('*') {
                    format!("({declarator})[{length}]")
                } else {
                    format!("{declarator}[{length}]")
                };
                return self.qualified_declaration(element, qualifiers, &declarator);
            }
            Type::Pointer(pointee, pointee_qualifiers) => {
                let volatile = volatile_prefix(pointee_qualifiers.volatile);
                let space = space_or_global(pointee_qualifiers.space).opencl_name();
                let declarator = format!("*{qualifiers}{declarator}");
                return self.qualified_declaration(
                    pointee,
                    &format!("{volatile}{space} "),
                    &declarator,
                );
            }
            Type::Struct(id, name) => {
                let layout = &self.program.layouts.0[id.0];
                let keyword = if layout.is_union { "union" } else { "struct" };
                let specifier = format!("{keyword} {}_s{}", identifier(name), id.0);
                self.declare(&specifier, |printer| {
                    printer.struct_definition(&specifier, layout)
                });
                specifier
            }
            _ => arithmetic_type_name(ty),
        };
        let declaration = format!("{qualifiers}{specifier} {declarator}");
        declaration.trim_end().into()
    }

    /// The offsets and the alignment are spelled out, because the host has filled buffers in our layout.
    fn struct_definition(&mut self, specifier: &str, layout: &Layout) -> String {
        let layouts = &self.program.layouts;
        let mut fields = String::new();
        let mut previous_end: u64 = 0;
        for (index, field) in layout.fields.iter().enumerate() {
            let volatile = volatile_prefix(field.qualifiers.volatile);
            let name = field_name(field, index);
            let declaration = self.qualified_declaration(&resolved(&field.ty), volatile, &name);
            let natural_offset = previous_end.next_multiple_of(layouts.alignment(&field.ty));
            let attribute = placement_attribute(field, natural_offset, layout);
            fields += &format!("{declaration}{attribute}; ");
            previous_end = field.offset + layouts.size(&field.ty);
        }
        // C has no empty structs.
        if fields.is_empty() {
            fields += "char unused; ";
        }
        let packed = if layout.packed { "packed, " } else { "" };
        let alignment = layout.alignment;
        format!("{specifier} {{ {fields}}} __attribute__(({packed}aligned({alignment})));")
    }
}

pub fn field_name(field: &Field, index: usize) -> String {
    format!("{}_{index}", identifier(&field.name))
}

//! Prints types and declarations.

use super::{Printer, identifier, spaces};
use crate::lang::scalar::Scalar;
use crate::lang::types::{Space, Type};

/// OpenCL keeps `bool` out of buffers and arguments, and the tree has already made every one 0 or 1.
pub fn scalar_name(scalar: Scalar) -> &'static str {
    if scalar == Scalar::Bool {
        "uchar"
    } else {
        scalar.name()
    }
}

impl Printer<'_> {
    /// C's declaration of `name`, or with no name the type as a cast writes it.
    pub(super) fn declaration(&mut self, ty: &Type, name: &str) -> String {
        self.qualified(ty, String::new(), name)
    }

    pub(super) fn placed_declaration(&mut self, ty: &Type, space: Space, name: &str) -> String {
        self.qualified(ty, format!("{} ", space.opencl_name()), name)
    }

    fn qualified(&mut self, ty: &Type, qualifiers: String, name: &str) -> String {
        let base = match ty {
            Type::Array(element, length) => {
                let name = if name.starts_with('*') {
                    format!("({name})")
                } else {
                    name.into()
                };
                return self.qualified(
                    element,
                    qualifiers,
                    &format!("{name}[{}]", (*length).max(1)),
                );
            }
            Type::Pointer(to, pointed) => {
                let space = if pointed.space == Space::Generic {
                    Space::Global
                } else {
                    pointed.space
                };
                return self.qualified(
                    to,
                    format!(
                        "{}{} ",
                        if pointed.volatile { "volatile " } else { "" },
                        space.opencl_name()
                    ),
                    &format!("*{qualifiers}{name}"),
                );
            }
            Type::Scalar(scalar) => scalar_name(*scalar).into(),
            Type::Struct(..) => self.struct_name(ty),
            _ => ty.to_string(),
        };
        format!("{qualifiers}{base} {name}").trim_end().into()
    }

    fn struct_name(&mut self, ty: &Type) -> String {
        let (Type::Struct(id, shown), Some(layout)) = (ty, self.program.layouts.of(ty)) else {
            return String::new();
        };
        let name = format!(
            "{} {}_s{}",
            if layout.is_union { "union" } else { "struct" },
            identifier(shown),
            id.0
        );
        self.declare(&name, |printer| {
            let (mut fields, mut end) = (String::new(), 0u64);
            for (index, field) in layout.fields.iter().enumerate() {
                let qualifiers = if field.qualifiers.volatile {
                    "volatile "
                } else {
                    ""
                };
                fields += &printer.qualified(
                    &spaces::settled(&field.ty),
                    qualifiers.into(),
                    &printer.field_name(ty, index),
                );
                fields += &match end.next_multiple_of(printer.program.layouts.alignment(&field.ty))
                {
                    natural if !layout.is_union && field.offset < natural => {
                        " __attribute__((packed)); ".into()
                    }
                    natural if field.offset > natural => format!(
                        " __attribute__((aligned({}))); ",
                        layout.alignment.min(1 << field.offset.trailing_zeros())
                    ),
                    _ => "; ".into(),
                };
                end = field.offset + printer.program.layouts.size(&field.ty);
            }
            let packed = if layout.packed { "packed, " } else { "" };
            format!(
                "{name} {{ {}}} __attribute__(({packed}aligned({})));",
                if fields.is_empty() {
                    "char unused; "
                } else {
                    &fields
                },
                layout.alignment
            )
        });
        name
    }

    pub(super) fn field_name(&self, ty: &Type, index: usize) -> String {
        format!(
            "{}_{index}",
            identifier(&self.program.layouts.fields(ty)[index].name)
        )
    }
}

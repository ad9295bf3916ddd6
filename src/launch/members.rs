//! Lists the members of a struct, an array or a vector that is passed by value.

use crate::lang::types::{Layouts, Type};

/// A longer array is cut short, so that a huge one cannot take all of memory.
const MAX_ARRAY_MEMBERS: u64 = 1 << 16;

/// An argument, or a member of one at any depth.
pub struct ArgumentPart {
    /// Its name as C would spell it, such as `mesh.corners[2]`.
    pub path: String,
    pub ty: Type,
    /// The bytes from the start of the argument.
    pub offset: u64,
}

impl ArgumentPart {
    pub fn whole(name: &str, ty: &Type) -> ArgumentPart {
        ArgumentPart {
            path: name.into(),
            ty: ty.clone(),
            offset: 0,
        }
    }

    /// Its fields or elements. A union has only its first field, as in C's initialisers, and a texture has none.
    pub fn members(&self, layouts: &Layouts) -> Vec<ArgumentPart> {
        match &self.ty {
            Type::Array(element, length) => self.elements(element, *length, layouts),
            Type::Vector(scalar, length) => {
                self.elements(&Type::Scalar(*scalar), (*length).into(), layouts)
            }
            texture if layouts.is_texture(texture) => Vec::new(),
            _ => self.fields(layouts),
        }
    }

    fn elements(&self, element: &Type, length: u64, layouts: &Layouts) -> Vec<ArgumentPart> {
        let element_at = |index| ArgumentPart {
            path: format!("{}[{index}]", self.path),
            ty: element.clone(),
            offset: self.offset + index * layouts.size(element),
        };
        (0..length.min(MAX_ARRAY_MEMBERS)).map(element_at).collect()
    }

    fn fields(&self, layouts: &Layouts) -> Vec<ArgumentPart> {
        let mut fields = Vec::new();
        for field in layouts.fields(&self.ty) {
            fields.push(ArgumentPart {
                path: format!("{}.{}", self.path, field.name),
                ty: field.ty.clone(),
                offset: self.offset + field.offset,
            });
        }
        if layouts.is_union(&self.ty) {
            fields.truncate(1);
        }
        fields
    }
}

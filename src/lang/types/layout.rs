//! How each type lies in memory: its size, its alignment and the scalars that it is made of.

use super::{Qualifiers, Type};
use crate::lang::scalar::Scalar;
use crate::lang::token::Name;

/// The struct in `cl/library/texels.h`.
const TEXELS: &str = "__ws_texels";
pub const POINTER_BYTES: u64 = 8;
/// A union is held as unsigned words of at most this size.
const UNION_WORD_BYTES: u64 = 4;

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for an anonymous struct or union, and for a base class.
    pub name: Name,
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub offset: u64,
}

/// The layout of one struct or union.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub is_union: bool,
    pub packed: bool,
    /// 0 until the struct is complete.
    pub size: u64,
    pub alignment: u64,
}

/// The layouts of a program's structs, by [`StructId`](super::StructId).
#[derive(Clone, Debug, Default)]
pub struct Layouts(pub Vec<Layout>);

/// One scalar inside a larger value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
}

/// What a union counts as when a value is split into scalars.
#[derive(Clone, Copy, PartialEq)]
enum UnionsAs {
    Words,
    FirstMember,
}

impl Layouts {
    /// The layout of `ty`, if it is a struct or union.
    pub fn of(&self, ty: &Type) -> Option<&Layout> {
        match ty {
            Type::Struct(id, _) => Some(&self.0[id.0]),
            _ => None,
        }
    }

    pub fn fields(&self, ty: &Type) -> &[Field] {
        self.of(ty).map_or(&[], |layout| &layout.fields)
    }

    pub fn is_union(&self, ty: &Type) -> bool {
        self.of(ty).is_some_and(|layout| layout.is_union)
    }

    pub fn size(&self, ty: &Type) -> u64 {
        match ty {
            // As in GNU C, a `void*` moves a byte at a time.
            Type::Void => 1,
            Type::Scalar(scalar) => scalar.size(),
            // A vector of three takes the room of four.
            Type::Vector(scalar, length) => scalar.size() * u64::from(length.next_power_of_two()),
            Type::Pointer(..) => POINTER_BYTES,
            Type::Array(element, length) => self.size(element).saturating_mul(*length),
            Type::Struct(id, _) => self.0[id.0].size,
        }
    }

    pub fn alignment(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(element, _) => self.alignment(element),
            Type::Struct(id, _) => self.0[id.0].alignment.max(1),
            _ => self.size(ty),
        }
    }

    /// Whether `ty` is one of the library's textures, surfaces or images, which hold nothing but their texels' descriptor.
    pub fn is_texture(&self, ty: &Type) -> bool {
        matches!(self.fields(ty), [Field { ty: Type::Struct(_, name), .. }] if name == TEXELS)
    }

    pub fn holds_pointer(&self, ty: &Type) -> bool {
        match ty {
            Type::Pointer(..) => true,
            Type::Array(element, _) => self.holds_pointer(element),
            _ => (self.fields(ty).iter()).any(|field| self.holds_pointer(&field.ty)),
        }
    }

    /// The scalars that hold a value of `ty`, in order. A pointer is a `ulong`, and a union is plain words.
    pub fn leaves(&self, ty: &Type) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(ty, 0, UnionsAs::Words, &mut leaves);
        leaves
    }

    /// Like [`Self::leaves`], but as a reader thinks of them: a union is its first member.
    pub fn shown_leaves(&self, ty: &Type) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(ty, 0, UnionsAs::FirstMember, &mut leaves);
        leaves
    }

    fn collect_leaves(&self, ty: &Type, offset: u64, unions: UnionsAs, leaves: &mut Vec<Leaf>) {
        match ty {
            Type::Void => {}
            Type::Scalar(scalar) | Type::Vector(scalar, _) => {
                leaves.extend(adjacent_leaves(*scalar, ty.components() as u64, offset));
            }
            Type::Pointer(..) => leaves.extend(adjacent_leaves(Scalar::U64, 1, offset)),
            Type::Array(element, length) => {
                let stride = self.size(element);
                for index in 0..*length {
                    self.collect_leaves(element, offset + index * stride, unions, leaves);
                }
            }
            Type::Struct(..) if self.is_union(ty) && unions == UnionsAs::Words => {
                let word = Scalar::integer(self.alignment(ty).min(UNION_WORD_BYTES), false);
                leaves.extend(adjacent_leaves(word, self.size(ty) / word.size(), offset));
            }
            Type::Struct(..) => {
                for field in self.fields(ty) {
                    self.collect_leaves(&field.ty, offset + field.offset, unions, leaves);
                    if self.is_union(ty) {
                        break;
                    }
                }
            }
        }
    }
}

fn adjacent_leaves(scalar: Scalar, count: u64, start: u64) -> impl Iterator<Item = Leaf> {
    (0..count).map(move |index| Leaf {
        offset: start + index * scalar.size(),
        scalar,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::types::StructId;

    fn offsets(leaves: Vec<Leaf>) -> Vec<(u64, Scalar)> {
        let pairs = leaves.iter().map(|leaf| (leaf.offset, leaf.scalar));
        pairs.collect()
    }

    #[test]
    fn a_vector_of_three_is_padded_to_four() {
        let layouts = Layouts::default();
        let pair = Type::Array(Type::Vector(Scalar::F32, 3).into(), 2);
        assert_eq!(layouts.size(&pair), 32);
        assert_eq!(layouts.alignment(&pair), 16);
        let expected = [0, 4, 8, 16, 20, 24].map(|offset| (offset, Scalar::F32));
        assert_eq!(offsets(layouts.leaves(&pair)), expected);
    }

    #[test]
    fn a_union_is_held_as_words_and_shown_as_its_first_member() {
        let member = |ty| Field {
            name: Name::default(),
            ty,
            qualifiers: Qualifiers::default(),
            offset: 0,
        };
        let pointer = Type::INT.pointer(Qualifiers::default());
        let layouts = Layouts(vec![Layout {
            fields: vec![member(Type::Scalar(Scalar::F64)), member(pointer)],
            is_union: true,
            packed: false,
            size: 8,
            alignment: 8,
        }]);
        let union = Type::Struct(StructId(0), "either".into());
        let words = [(0, Scalar::U32), (4, Scalar::U32)];
        assert_eq!(offsets(layouts.leaves(&union)), words);
        assert_eq!(offsets(layouts.shown_leaves(&union)), [(0, Scalar::F64)]);
        assert!(layouts.holds_pointer(&union));
    }
}

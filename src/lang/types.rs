//! Types and their layout in memory.

use std::fmt;
use std::sync::Arc;

use super::scalar::Scalar;
use super::token::Name;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// Not written: the pointer itself knows where it points.
    #[default]
    Generic,
    Private,
    /// OpenCL's `local`.
    Shared,
    Global,
    Constant,
}

impl Space {
    pub fn opencl_name(self) -> &'static str {
        ["", "private", "local", "global", "constant"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub space: Space,
}

impl Qualifiers {
    pub fn with(self, other: Qualifiers) -> Qualifiers {
        Qualifiers {
            constant: self.constant || other.constant,
            volatile: self.volatile || other.volatile,
            space: self.space.max(other.space),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    /// OpenCL's vectors. CUDA's are structs.
    Vector(Scalar, u8),
    /// With the qualifiers of what it points to.
    Pointer(Arc<Type>, Qualifiers),
    /// A length of 0 is one that was left out.
    Array(Arc<Type>, u64),
    Struct(StructId, Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(pub usize);

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const INT: Type = Type::Scalar(Scalar::I32);
    pub const UINT: Type = Type::Scalar(Scalar::U32);
    pub const LONG: Type = Type::Scalar(Scalar::I64);
    pub const ULONG: Type = Type::Scalar(Scalar::U64);

    /// Reads OpenCL's names for scalars and vectors, such as `uint` and `float4`.
    pub fn from_opencl_name(name: &str) -> Option<Type> {
        let base = &name[..name.len() - name.bytes().rev().take_while(u8::is_ascii_digit).count()];
        let scalar = Scalar::NUMERIC
            .into_iter()
            .find(|scalar| scalar.name() == base)?;
        match &name[base.len()..] {
            "" => Some(Type::Scalar(scalar)),
            length @ ("2" | "3" | "4" | "8" | "16") => {
                Some(Type::Vector(scalar, length.parse().ok()?))
            }
            _ => None,
        }
    }

    pub fn pointer(self, qualifiers: Qualifiers) -> Type {
        Type::Pointer(Arc::new(self), qualifiers)
    }

    pub fn pointee(&self) -> Option<(&Type, Qualifiers)> {
        if let Type::Pointer(to, qualifiers) = self {
            Some((to, *qualifiers))
        } else {
            None
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Type::Scalar(scalar) = self {
            Some(*scalar)
        } else {
            None
        }
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Type::Vector(..))
    }

    pub fn is_struct(&self) -> bool {
        matches!(self, Type::Struct(..))
    }

    /// The scalar itself, or a vector's component.
    pub fn element(&self) -> Option<Scalar> {
        if let Type::Scalar(scalar) | Type::Vector(scalar, _) = self {
            Some(*scalar)
        } else {
            None
        }
    }

    pub fn components(&self) -> usize {
        if let Type::Vector(_, length) = self {
            usize::from(*length)
        } else {
            1
        }
    }

    pub fn with_element(&self, scalar: Scalar) -> Type {
        Type::of_length(scalar, self.components())
    }

    pub fn of_length(scalar: Scalar, length: usize) -> Type {
        if length == 1 {
            Type::Scalar(scalar)
        } else {
            Type::Vector(scalar, length as u8)
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Scalar(scalar) => f.write_str(scalar.name()),
            Type::Vector(scalar, length) => write!(f, "{}{length}", scalar.name()),
            Type::Pointer(to, qualifiers) => {
                let words = [
                    qualifiers.space.opencl_name(),
                    if qualifiers.constant { "const" } else { "" },
                ];
                words
                    .iter()
                    .filter(|word| !word.is_empty())
                    .try_for_each(|word| write!(f, "{word} "))?;
                write!(f, "{to}*")
            }
            Type::Array(element, length) => write!(f, "{element}[{length}]"),
            Type::Struct(_, name) => f.write_str(name),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: Name,
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub offset: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub is_union: bool,
    pub packed: bool,
    /// 0 until the struct is complete.
    pub size: u64,
    pub alignment: u64,
}

/// The layouts of a program's structs.
#[derive(Clone, Debug, Default)]
pub struct Layouts(pub Vec<Layout>);

/// One scalar inside a larger value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
}

impl Layouts {
    pub fn of(&self, ty: &Type) -> Option<&Layout> {
        if let Type::Struct(id, _) = ty {
            Some(&self.0[id.0])
        } else {
            None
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
            Type::Void => 1,
            Type::Scalar(scalar) => scalar.size(),
            Type::Vector(scalar, length) => scalar.size() * u64::from(length.next_power_of_two()),
            Type::Pointer(..) => 8,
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

    /// The scalars that hold a value of `ty`, in order. A pointer is a `ulong`, and a union is plain words.
    pub fn leaves(&self, ty: &Type) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(ty, 0, false, &mut leaves);
        leaves
    }

    /// Like [`Self::leaves`], but as a reader thinks of them: a union is its first member.
    pub fn shown_leaves(&self, ty: &Type) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(ty, 0, true, &mut leaves);
        leaves
    }

    fn collect_leaves(&self, ty: &Type, offset: u64, shown: bool, leaves: &mut Vec<Leaf>) {
        let run = |scalar: Scalar, count: u64| {
            (0..count).map(move |i| Leaf {
                offset: offset + i * scalar.size(),
                scalar,
            })
        };
        match ty {
            Type::Void => {}
            Type::Scalar(scalar) | Type::Vector(scalar, _) => {
                leaves.extend(run(*scalar, ty.components() as u64))
            }
            Type::Pointer(..) => leaves.extend(run(Scalar::U64, 1)),
            Type::Array(element, length) => {
                (0..*length).for_each(|i| {
                    self.collect_leaves(element, offset + i * self.size(element), shown, leaves)
                });
            }
            Type::Struct(..) if self.is_union(ty) && !shown => {
                let word = Scalar::integer(self.alignment(ty).min(4), false);
                leaves.extend(run(word, self.size(ty) / word.size()));
            }
            Type::Struct(..) => {
                for field in
                    self.fields(ty)
                        .iter()
                        .take(if self.is_union(ty) { 1 } else { usize::MAX })
                {
                    self.collect_leaves(&field.ty, offset + field.offset, shown, leaves);
                }
            }
        }
    }

    pub fn holds_pointer(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => self.holds_pointer(element),
            _ => {
                ty.pointee().is_some()
                    || self
                        .fields(ty)
                        .iter()
                        .any(|field| self.holds_pointer(&field.ty))
            }
        }
    }
}

//! The types of the typed tree, with their qualifiers and address spaces.

mod layout;

use std::fmt;
use std::sync::Arc;

use strum::IntoStaticStr;

use super::scalar::Scalar;
use super::token::Name;

pub use layout::{Field, Layout, Layouts, Leaf, POINTER_BYTES};

/// An address space. Where two are combined the greater wins, so any that is written beats `Generic`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// None is written, and a pointer's value says where it points.
    #[default]
    #[strum(serialize = "")]
    Generic,
    Private,
    #[strum(serialize = "local")]
    Shared,
    Global,
    Constant,
}

impl Space {
    pub fn opencl_name(self) -> &'static str {
        self.into()
    }
}

/// Which of C++'s integer types of one size and sign is meant. They act alike, but overloads and templates tell
/// them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Nominal {
    #[default]
    Plain,
    SignedChar,
    LongLong,
    /// An enum, with a number of its own.
    Enum(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub space: Space,
    pub nominal: Nominal,
}

impl Qualifiers {
    /// The qualifiers that either side has.
    pub fn with(self, other: Qualifiers) -> Qualifiers {
        Qualifiers {
            constant: self.constant || other.constant,
            volatile: self.volatile || other.volatile,
            space: self.space.max(other.space),
            nominal: self.nominal.max(other.nominal),
        }
    }

    pub fn is_read_only(self) -> bool {
        self.constant || self.space == Space::Constant
    }
}

/// A type without its own qualifiers, which belong to the lvalue that has the type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    /// One of OpenCL's vectors, with its length. CUDA's vectors are structs.
    Vector(Scalar, u8),
    /// A pointer, with the qualifiers of what it points to.
    Pointer(Arc<Type>, Qualifiers),
    /// An array, with its length. A length of 0 is one that was left out.
    Array(Arc<Type>, u64),
    /// A struct or union, with the name that messages show.
    Struct(StructId, Name),
}

/// An index into [`Layouts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(pub usize);

/// Reads the digits that end a name such as `float4` or `vload16`.
pub fn vector_length(digits: &str) -> Option<u8> {
    match digits {
        "2" | "3" | "4" | "8" | "16" => digits.parse().ok(),
        _ => None,
    }
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const INT: Type = Type::Scalar(Scalar::I32);
    pub const UINT: Type = Type::Scalar(Scalar::U32);
    pub const LONG: Type = Type::Scalar(Scalar::I64);
    pub const ULONG: Type = Type::Scalar(Scalar::U64);

    /// Reads OpenCL's names for scalars and vectors, such as `uint` and `float4`.
    pub fn from_opencl_name(name: &str) -> Option<Type> {
        let digit_count = name.bytes().rev().take_while(u8::is_ascii_digit).count();
        let (element, digits) = name.split_at(name.len() - digit_count);
        let mut scalars = Scalar::NUMERIC.into_iter();
        let scalar = scalars.find(|scalar| scalar.name() == element)?;
        if digits.is_empty() {
            return Some(Type::Scalar(scalar));
        }
        Some(Type::Vector(scalar, vector_length(digits)?))
    }

    /// A vector of `length` components, or the scalar itself if that is 1.
    pub fn of_length(scalar: Scalar, length: usize) -> Type {
        if length == 1 {
            Type::Scalar(scalar)
        } else {
            Type::Vector(scalar, length as u8)
        }
    }

    /// A pointer to this type with these qualifiers.
    pub fn pointer(self, qualifiers: Qualifiers) -> Type {
        Type::Pointer(Arc::new(self), qualifiers)
    }

    pub fn pointee(&self) -> Option<(&Type, Qualifiers)> {
        match self {
            Type::Pointer(pointee, qualifiers) => Some((pointee, *qualifiers)),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The scalar itself, or a vector's component.
    pub fn element(&self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => Some(*scalar),
            _ => None,
        }
    }

    /// A vector's length, or 1 for any other type.
    pub fn components(&self) -> usize {
        match self {
            Type::Vector(_, length) => usize::from(*length),
            _ => 1,
        }
    }

    /// The type with as many components as this one, each of them a `scalar`.
    pub fn with_element(&self, scalar: Scalar) -> Type {
        Type::of_length(scalar, self.components())
    }

    /// The type after C's integer promotions, which change only scalars.
    pub fn promoted(&self) -> Type {
        match self {
            Type::Scalar(scalar) => Type::Scalar(scalar.promoted()),
            other => other.clone(),
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Scalar(_))
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    /// Whether it is a float of 16 bits, or a vector of them.
    pub fn has_halves(&self) -> bool {
        self.element().is_some_and(Scalar::is_half)
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Type::Vector(..))
    }

    /// Whether it is a number, or a vector of numbers.
    pub fn is_arithmetic(&self) -> bool {
        self.element().is_some()
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(..))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Type::Array(..))
    }

    /// Whether it is an array whose length was left out, as in `int a[]`.
    pub fn is_unsized_array(&self) -> bool {
        matches!(self, Type::Array(_, 0))
    }

    pub fn is_struct(&self) -> bool {
        matches!(self, Type::Struct(..))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Scalar(scalar) => f.write_str(scalar.name()),
            Type::Vector(scalar, length) => write!(f, "{}{length}", scalar.name()),
            Type::Pointer(pointee, qualifiers) => {
                if qualifiers.space != Space::Generic {
                    write!(f, "{} ", qualifiers.space.opencl_name())?;
                }
                if qualifiers.constant {
                    f.write_str("const ")?;
                }
                match (qualifiers.nominal, pointee.scalar()) {
                    (Nominal::LongLong, Some(Scalar::I64)) => f.write_str("long long*"),
                    (Nominal::LongLong, Some(Scalar::U64)) => f.write_str("unsigned long long*"),
                    _ => write!(f, "{pointee}*"),
                }
            }
            Type::Array(element, length) => write!(f, "{element}[{length}]"),
            Type::Struct(_, name) => f.write_str(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opencl_names_scalars_and_vectors_of_five_lengths() {
        assert_eq!(Type::from_opencl_name("uint"), Some(Type::UINT));
        let float16 = Type::Vector(Scalar::F32, 16);
        assert_eq!(Type::from_opencl_name("float16"), Some(float16));
        for name in ["float1", "float5", "float04", "bool2", "4"] {
            assert_eq!(Type::from_opencl_name(name), None, "{name}");
        }
    }

    #[test]
    fn a_pointer_is_shown_with_its_address_space() {
        let qualifiers = Qualifiers {
            constant: true,
            volatile: false,
            space: Space::Shared,
            nominal: Nominal::Plain,
        };
        assert_eq!(
            Type::INT.pointer(qualifiers).to_string(),
            "local const int*"
        );
        assert_eq!(Type::INT.pointer(Qualifiers::default()).to_string(), "int*");
    }
}

//! The syntax tree of the launch notation.

use strum::{EnumIter, EnumString, VariantNames};

use super::texture::TextureOption;
use crate::arch::Dim;
use crate::lang::scalar::Value;
use crate::lang::token::{Name, Token};
use crate::launch::buffer_shape::BufferShape;
use crate::source::Span;

/// A launch as it was written. Any part may have been left out.
#[derive(Clone, Debug, Default)]
pub struct LaunchSyntax {
    /// The kernel's name, with any template arguments.
    pub kernel: Vec<Token>,
    pub grid: Option<SpannedDim>,
    pub block: Option<SpannedDim>,
    /// The bytes of the `extern __shared__` array.
    pub dynamic_shared: Option<u64>,
    pub arguments: Vec<ArgumentSyntax>,
}

/// The size of a grid or a block, and where an error about it should point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpannedDim {
    pub dim: Dim,
    /// How many axes were written.
    pub axes: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ArgumentSyntax {
    /// `None` for an argument that goes by its position.
    pub name: Option<Token>,
    pub value: ArgumentValue,
    /// What a new buffer is called, if not after its parameter.
    pub label: Option<Name>,
    /// The span of the value.
    pub span: Span,
}

/// What stands for one argument. Each shape and count is of the type that the parameter points to.
#[derive(Clone, Debug, PartialEq)]
pub enum ArgumentValue {
    Number(Value),
    /// The name of a buffer that was made earlier, or else of one of the file's constants.
    Named {
        name: Name,
        /// The value of the constant, if the file has one of this name.
        constant: Option<Value>,
    },
    List(Vec<ArgumentValue>),
    Zeros(BufferShape),
    Fill {
        shape: BufferShape,
        value: Value,
    },
    /// 0, `step`, twice `step` and so on.
    Iota {
        shape: BufferShape,
        step: u64,
    },
    /// From `low` up to but not including `high`.
    Random {
        shape: BufferShape,
        low: Value,
        high: Value,
    },
    /// The numbers in the file at this path.
    File(String),
    /// The pixels of the image at this path.
    Image {
        path: String,
        /// 1, 3 or 4. Without it, the buffer's type or else the file decides.
        channels: Option<u8>,
    },
    /// A buffer that is read as a texture, in some way that is not the default.
    Texture {
        texels: Box<ArgumentValue>,
        options: Vec<TextureOption>,
    },
    /// An OpenCL local argument.
    Local(u64),
    /// A buffer that nothing has written, as from `cudaMalloc`.
    Undefined(BufferShape),
    /// A pointer this many elements into a buffer, as for a halo.
    Offset {
        buffer: Box<ArgumentValue>,
        elements: u64,
    },
}

impl ArgumentValue {
    /// The number that it is, whether it is written out or names a constant.
    pub fn as_number(&self) -> Option<Value> {
        match self {
            ArgumentValue::Number(value) => Some(*value),
            ArgumentValue::Named { constant, .. } => *constant,
            _ => None,
        }
    }

    pub fn contains_iota(&self) -> bool {
        match self {
            ArgumentValue::Iota { .. } => true,
            ArgumentValue::List(items) => items.iter().any(ArgumentValue::contains_iota),
            ArgumentValue::Offset { buffer, .. } => buffer.contains_iota(),
            _ => false,
        }
    }
}

/// The functions of the notation, each of which makes a buffer.
#[derive(Clone, Copy, Debug, PartialEq, EnumIter, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Generator {
    Zeros,
    Fill,
    Iota,
    Random,
    File,
    Image,
    Texture,
    Undefined,
    Local,
}

//! Writes a launch in the notation, so that the user can paste it back.

use std::fmt;

use super::syntax::ArgumentValue;
use crate::arch::{Dim, Shape};
use crate::lang::token::{Token, spell};

/// A kernel's name, with any template arguments.
pub fn write_kernel(kernel: &[Token]) -> String {
    // Tokens that warpscope made come with spaces round a template's brackets.
    spell(kernel)
        .replace(" <", "<")
        .replace("< ", "<")
        .replace(" >", ">")
}

/// Each of `arguments` comes from [`write_argument`]. With `work_dim`, both sizes get that many axes.
pub fn write_launch(
    kernel: &str,
    shape: Shape,
    work_dim: Option<usize>,
    dynamic_shared: u64,
    arguments: &[String],
) -> String {
    let write = |dim: Dim| dim.with_axes(work_dim.unwrap_or(dim.rank()));
    let mut sizes = format!("{}, {}", write(shape.grid), write(shape.block));
    if dynamic_shared > 0 {
        sizes += &format!(", {dynamic_shared}");
    }
    format!("{kernel}<<<{sizes}>>>({})", arguments.join(", "))
}

/// The argument of a parameter that has no name goes by its position.
pub fn write_argument(name: &str, value: &ArgumentValue) -> String {
    if name.is_empty() {
        value.to_string()
    } else {
        format!("{name} = {value}")
    }
}

impl fmt::Display for ArgumentValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => value.fmt(f),
            Self::Named { name, .. } => f.write_str(name),
            Self::List(items) => {
                let items: Vec<String> = items.iter().map(Self::to_string).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Self::Zeros(shape) => write!(f, "zeros({shape})"),
            Self::Undefined(shape) => write!(f, "undefined({shape})"),
            Self::Fill { shape, value } => write!(f, "fill({shape}, {value})"),
            Self::Iota { shape, step: 1 } => write!(f, "iota({shape})"),
            Self::Iota { shape, step } => write!(f, "iota({shape}, {step})"),
            Self::Random { shape, low, high } => write!(f, "random({shape}, {low}, {high})"),
            Self::Image { path, channels } => match channels {
                Some(channels) => write!(f, "image({path:?}, {channels})"),
                None => write!(f, "image({path:?})"),
            },
            Self::Texture { texels, options } => {
                write!(f, "texture({texels}")?;
                for option in options {
                    write!(f, ", {option}")?;
                }
                f.write_str(")")
            }
            Self::File(path) => write!(f, "file({path:?})"),
            Self::Local(count) => write!(f, "local({count})"),
            Self::Offset { buffer, elements } => write!(f, "{buffer} + {elements}"),
        }
    }
}

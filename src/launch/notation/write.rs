//! Writes a launch in the notation, so that the user can paste it back.

use std::fmt;

use super::syntax::ArgumentValue;
use crate::arch::Shape;
use crate::lang::token::{Token, spell};

/// Each of `arguments` comes from [`write_argument`].
pub fn write_launch(
    kernel: &[Token],
    shape: Shape,
    dynamic_shared: u64,
    arguments: &[String],
) -> String {
    // Tokens that warpscope made come with spaces round a template's brackets.
    let kernel = spell(kernel)
        .replace(" <", "<")
        .replace("< ", "<")
        .replace(" >", ">");
    let mut sizes = format!("{}, {}", shape.grid, shape.block);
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
            // The notation has no word for undefined memory.
            Self::Zeros(count) | Self::Undefined(count) => write!(f, "zeros({count})"),
            Self::Fill { count, value } => write!(f, "fill({count}, {value})"),
            Self::Iota(count) => write!(f, "iota({count})"),
            Self::Random { count, low, high } => write!(f, "random({count}, {low}, {high})"),
            Self::File(path) => write!(f, "file({path:?})"),
            Self::Local(count) => write!(f, "local({count})"),
            Self::Offset { buffer, elements } => write!(f, "{buffer} + {elements}"),
        }
    }
}

//! The reasons why a value cannot fill a buffer, and the words for each.

use super::file::DataFileError;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::Name;
use crate::launch::notation::ArgumentValue;
use crate::source::{Diagnostic, count, grouped};

#[derive(Debug)]
pub enum FillError {
    /// The value is of a kind that makes no buffer, such as a number.
    NotABuffer {
        buffer: Name,
    },
    /// Something other than a number stands in a list.
    NotANumber(ArgumentValue),
    /// The numbers run out in the middle of a struct or vector.
    PartialElement {
        buffer: Name,
        numbers: usize,
        numbers_per_element: usize,
    },
    /// An integer type cannot hold the value as it is.
    Inexact {
        value: Value,
        scalar: Scalar,
    },
    /// The bounds of `random` are equal, or the wrong way round.
    EmptyRange,
    TooLarge {
        buffer: Name,
        bytes: u64,
    },
    /// The buffer is within the limit, but the system refuses the memory.
    OutOfMemory {
        buffer: Name,
        bytes: u64,
    },
    File {
        path: String,
        cause: DataFileError,
    },
}

impl FillError {
    /// The diagnostic has no span, since only the caller knows where the value was written.
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            FillError::NotABuffer { buffer } => {
                Diagnostic::new(format!("`{buffer}` needs a buffer"))
                    .help("write `zeros(n)`, `iota(n)`, `fill(n, value)` or `[1, 2, 3]`")
            }
            FillError::NotANumber(value) => Diagnostic::new(format!("`{value}` is not a number"))
                .help("use a number, or a constant that the file defines"),
            FillError::PartialElement {
                buffer,
                numbers,
                numbers_per_element,
            } => {
                let numbers = count(numbers as u64, "number");
                Diagnostic::new(format!(
                    "{numbers} do not make whole elements of `{buffer}`"
                ))
                .help(format!("each element takes {numbers_per_element}"))
            }
            FillError::Inexact { value, scalar } => {
                Diagnostic::new(format!("the type `{}` cannot hold {value}", scalar.name()))
                    .help("give a whole number in its range, or change the type")
            }
            FillError::EmptyRange => Diagnostic::new("this range holds no numbers")
                .help("`random(n, low, high)` gives from `low` up to, but not including, `high`"),
            FillError::TooLarge { buffer, bytes } => {
                let message = format!(
                    "`{buffer}` would take {} bytes, and all buffers together may take 2 GiB",
                    grouped(bytes)
                );
                Diagnostic::new(message).help("use a smaller size")
            }
            FillError::OutOfMemory { buffer, bytes } => {
                let bytes = count(bytes, "byte");
                Diagnostic::new(format!(
                    "this computer cannot spare the {bytes} of memory that `{buffer}` would take"
                ))
                .help(
                    "use a smaller size, close other programs, or raise the limit on virtual \
                     memory",
                )
            }
            FillError::File { path, cause } => cause.into_diagnostic(&path),
        }
    }
}

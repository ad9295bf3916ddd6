//! The mistakes that a `.sim` file can hold, and the words for each.

use crate::lang::token::Name;
use crate::source::Diagnostic;

#[derive(Debug, PartialEq)]
pub enum SimFileError {
    /// The file does not start with two names and six sizes.
    BadStart {
        file: String,
    },
    UnclosedHeader {
        file: String,
    },
    ArgumentCount {
        file: String,
        kernel: String,
        arguments: usize,
        parameters: usize,
    },
    Argument {
        file: String,
        parameter: Name,
        cause: SimArgumentError,
    },
}

#[derive(Debug, PartialEq)]
pub enum SimArgumentError {
    /// The header has no size, or one past the limit.
    BadSize,
    NotANumber(String),
    ValueCount {
        needed: usize,
        given: usize,
    },
}

impl SimFileError {
    pub fn into_diagnostic(self) -> Diagnostic {
        let message = match self {
            SimFileError::BadStart { file } => {
                format!("`{file}` does not start with two names and six sizes")
            }
            SimFileError::UnclosedHeader { file } => format!("`{file}` has a `<` with no `>`"),
            SimFileError::ArgumentCount {
                file,
                kernel,
                arguments,
                parameters,
            } => format!("`{file}` has {arguments} arguments, but `{kernel}` takes {parameters}"),
            SimFileError::Argument {
                file,
                parameter,
                cause,
            } => {
                let predicate = describe(cause);
                format!("in `{file}`, the argument for `{parameter}` {predicate}")
            }
        };
        Diagnostic::new(message).help(
            "a .sim file gives the kernel's file and name, three global and three local sizes, \
             then `<size=BYTES ...>` for each argument",
        )
    }
}

fn describe(cause: SimArgumentError) -> String {
    match cause {
        SimArgumentError::BadSize => "has no `size=` of up to 64 MiB".into(),
        SimArgumentError::NotANumber(word) => format!("holds `{word}`, which is not a number"),
        SimArgumentError::ValueCount { needed, given } => {
            format!("needs {needed} values, and has {given}")
        }
    }
}

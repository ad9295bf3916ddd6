//! Why a well-typed kernel cannot be lowered, and the words for each cause.

use super::limits::{MAX_PRIVATE_KIB, MAX_VALUE_KIB};
use crate::lang::types::Type;
use crate::source::{Diagnostic, Span};

pub type Lowered<T> = Result<T, LowerError>;

#[derive(Debug)]
pub struct LowerError {
    pub cause: LowerCause,
    pub span: Span,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LowerCause {
    #[error("a `{0}` is too large to copy as a whole: the limit is {MAX_VALUE_KIB} KiB")]
    ValueTooLarge(Type),
    #[error(
        "each thread would need {kib} KiB of its own memory, and the limit is {MAX_PRIVATE_KIB}"
    )]
    TooMuchPrivateMemory { kib: u64 },
    #[error("the kernel is too large once its calls are inlined")]
    KernelTooLarge,
    #[error("this has no address")]
    NoAddress,
}

impl LowerCause {
    pub fn at(self, span: Span) -> LowerError {
        LowerError { cause: self, span }
    }

    fn remedy(&self) -> &'static str {
        match self {
            LowerCause::ValueTooLarge(_) => "pass a pointer to it, or copy it in a loop",
            LowerCause::TooMuchPrivateMemory { .. } => {
                "make its arrays smaller, or pass a buffer from the launch"
            }
            LowerCause::KernelTooLarge => {
                "the limits are a million instructions and 30,000 values and constants; use loops \
                 and `constant` arrays"
            }
            LowerCause::NoAddress => "copy it to a variable first",
        }
    }
}

impl LowerError {
    pub fn into_diagnostic(self) -> Diagnostic {
        Diagnostic::at(self.span, self.cause.to_string()).help(self.cause.remedy())
    }
}

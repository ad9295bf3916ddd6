//! What the errors of every phase share: a typed cause, its place, and the step that turns them into words.
//!
//! Each phase has one enum of causes and one `describe` that holds all its words. Code that must tell errors
//! apart matches on the cause.

use crate::source::{Diagnostic, Span};

/// What went wrong in one phase of the front end, with the facts that its message needs.
pub trait ErrorCause: Sized {
    /// The message and its remedies, with no place.
    fn describe(&self) -> Diagnostic;

    fn at(self, span: Span) -> Spanned<Self> {
        Spanned {
            span,
            cause: Box::new(self),
        }
    }
}

/// A cause, and the source that it points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<C> {
    pub span: Span,
    /// Boxed, so that the `Result`s of deeply recursive functions stay small.
    pub cause: Box<C>,
}

impl<C: ErrorCause> Spanned<C> {
    /// The same error, as a cause of the phase that met it.
    pub fn map<D: ErrorCause>(self, wrap: impl FnOnce(C) -> D) -> Spanned<D> {
        wrap(*self.cause).at(self.span)
    }

    pub fn to_diagnostic(&self) -> Diagnostic {
        Diagnostic {
            span: Some(self.span),
            ..self.cause.describe()
        }
    }
}

/// A message with one remedy.
pub fn explain(message: impl Into<String>, remedy: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message).help(remedy)
}

//! The preprocessor's errors and their words.

use crate::lang::cause::{ErrorCause, Spanned, explain};
use crate::lang::parse::ParseError;
use crate::lang::token::{Name, StrayToken};
use crate::source::{Diagnostic, count};

/// Counts tokens read from files and made by macros, so that it bounds both time and memory.
pub const MAX_TOKENS: usize = 4_000_000;
pub const MAX_TOKEN_BYTES: usize = 64 << 10;
pub const MAX_INCLUDE_DEPTH: usize = 64;
pub const MAX_ARGUMENT_DEPTH: usize = 200;

pub type PreprocessResult<T> = Result<T, Spanned<PreprocessError>>;

#[derive(Clone, Debug, PartialEq)]
pub enum PreprocessError {
    Stray(StrayToken),
    UnknownDirective(Name),
    /// An `#error`, with its text.
    ErrorDirective(String),

    UnclosedIf,
    /// An `#else` or the like with no `#if` open.
    UnmatchedDirective(Name),
    ConditionSyntax(ParseError),
    ConditionNotInteger,

    /// A header was found, and reading it failed with this.
    UnreadableHeader(Diagnostic),
    HeadersTooDeep,

    MalformedDefine,
    UnclosedArguments(Name),
    WrongArgumentCount {
        name: Name,
        wanted: usize,
        given: usize,
    },
    ArgumentsTooDeep,
    PastedTokenTooLong,
    TooManyTokens,
}

impl ErrorCause for PreprocessError {
    fn describe(&self) -> Diagnostic {
        match self {
            Self::Stray(stray) => stray.describe(),
            Self::UnknownDirective(name) => explain(
                format!("`#{name}` is not a preprocessor directive"),
                "check its spelling; a comment starts with `//`",
            ),
            Self::ErrorDirective(text) => explain(
                format!("#error {text}"),
                "if the file expects a macro, define it with `-D NAME=VALUE`",
            ),
            Self::UnclosedIf => explain("this `#if` is never closed", "add `#endif`"),
            Self::UnmatchedDirective(name) => explain(
                format!("`#{name}` has no `#if` before it"),
                "remove it, or add the `#if`",
            ),
            Self::ConditionSyntax(error) => error.describe(),
            Self::ConditionNotInteger => explain(
                "this condition is not an integer constant",
                "use integers, macros and `defined(NAME)`, and do not divide by zero",
            ),
            Self::UnreadableHeader(diagnostic) => diagnostic.clone(),
            Self::HeadersTooDeep => explain(
                format!("headers are nested more than {MAX_INCLUDE_DEPTH} deep"),
                "a header probably includes itself: start it with `#pragma once`",
            ),
            Self::MalformedDefine => explain(
                "this `#define` is malformed",
                "write `#define NAME body` or `#define NAME(a, b) body`",
            ),
            Self::UnclosedArguments(name) => explain(
                format!("the arguments of the macro `{name}` never end"),
                "add the missing `)`",
            ),
            Self::WrongArgumentCount {
                name,
                wanted,
                given,
            } => {
                let wanted = count(*wanted as u64, "argument");
                explain(
                    format!("the macro `{name}` takes {wanted}, not {given}"),
                    "put parentheses round an argument that holds a comma",
                )
            }
            Self::ArgumentsTooDeep => explain(
                format!("macro calls are nested more than {MAX_ARGUMENT_DEPTH} deep"),
                "keep the inner results in variables",
            ),
            Self::PastedTokenTooLong => explain(
                "`##` makes a name longer than 64 KiB",
                "look for a macro that doubles its argument",
            ),
            Self::TooManyTokens => explain(
                "macros and headers expand to more than the limit of 4 million tokens",
                "look for macros that multiply each other, or a header that includes itself",
            ),
        }
    }
}

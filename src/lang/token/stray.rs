//! The errors of lexing: what a token that is not part of C turns out to be.

use crate::lang::cause::{ErrorCause, explain};
use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StrayToken {
    CurlyDoubleQuote(char),
    CurlySingleQuote(char),
    TypographicDash(char),
    MultiplicationSign(char),
    UnclosedComment,
    UnclosedQuote,
    Other(char),
}

impl StrayToken {
    pub fn classify(text: &str) -> StrayToken {
        let first = text.chars().next().unwrap_or(' ');
        match first {
            '“' | '”' | '„' => Self::CurlyDoubleQuote(first),
            '‘' | '’' => Self::CurlySingleQuote(first),
            '–' | '—' | '−' | '‐' | '‑' => Self::TypographicDash(first),
            '×' | '∗' => Self::MultiplicationSign(first),
            '/' => Self::UnclosedComment,
            // `R` starts a raw string.
            '"' | '\'' | 'R' => Self::UnclosedQuote,
            _ => Self::Other(first),
        }
    }
}

impl ErrorCause for StrayToken {
    fn describe(&self) -> Diagnostic {
        match *self {
            Self::CurlyDoubleQuote(found) => retype(found, "a curly quote", '"'),
            Self::CurlySingleQuote(found) => retype(found, "a curly quote", '\''),
            Self::TypographicDash(found) => retype(found, "a typographic dash", '-'),
            Self::MultiplicationSign(found) => retype(found, "a multiplication sign", '*'),
            Self::UnclosedComment => explain("this comment is never closed", "end it with `*/`"),
            Self::UnclosedQuote => explain("this quote is never closed", "close it on this line"),
            Self::Other(found) => explain(
                format!("`{found}` (U+{:04X}) is not part of C", u32::from(found)),
                "remove it, or move it into a comment",
            ),
        }
    }
}

fn retype(found: char, description: &str, plain: char) -> Diagnostic {
    explain(
        format!("`{found}` is {description}, which is not C"),
        format!("word processors and web pages put these in; type a plain `{plain}`"),
    )
}

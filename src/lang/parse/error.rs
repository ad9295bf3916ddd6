//! The parser's errors and their words.

use std::fmt;

use crate::lang::cause::{ErrorCause, Spanned, explain};
use crate::lang::token::{Name, StrayToken};
use crate::lang::unsupported::Unsupported;
use crate::source::Diagnostic;

/// How deep the parser recurses, which bounds its stack.
pub const MAX_NESTING: usize = 1000;

pub type ParseResult<T> = Result<T, Spanned<ParseError>>;

#[derive(Clone, Debug, PartialEq)]
pub enum ParseError {
    Unexpected {
        wanted: WantedToken,
        found: FoundToken,
    },
    Unsupported(Unsupported),
    /// A line ends where a `;` should be.
    MissingSemicolon,
    /// An opening bracket with no closing one.
    UnclosedBracket(Name),
    /// A `}` with no `{`.
    UnmatchedBrace,
    ElseWithoutIf,
    MalformedNumber(Name),
    /// Type specifiers that do not go together, such as `long char`.
    InvalidTypeSpecifiers(Vec<Name>),
    /// A declarator has a name where only a type belongs, as in `(int x)y`.
    NameInTypeName,
    TooDeep,
}

/// What the grammar allows at the place of an error.
#[derive(Clone, Debug, PartialEq)]
pub enum WantedToken {
    Exactly(&'static str),
    /// A comma, or this end of a list.
    CommaOr(&'static str),
    /// The `;` after the `}` of a struct or enum.
    SemicolonAfterDefinition,
    Name,
    /// A name, where the keyword before was probably meant as one.
    NameAfterKeyword(Name),
    Type,
    Value,
    Operator,
}

/// What stands at the place of an error.
#[derive(Clone, Debug, PartialEq)]
pub enum FoundToken {
    Text(Name),
    Stray(StrayToken),
    End,
}

impl ParseError {
    /// Whether the code may be right, and only beyond warpscope.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, ParseError::Unsupported(_))
    }
}

impl ErrorCause for ParseError {
    fn describe(&self) -> Diagnostic {
        match self {
            Self::Unexpected { wanted, found } => describe_unexpected(wanted, found),
            Self::Unsupported(feature) => feature.describe(),
            Self::MissingSemicolon => {
                explain("a `;` is missing after this", "end the statement with `;`")
            }
            Self::UnclosedBracket(bracket) => explain(
                format!("this `{bracket}` is never closed"),
                "add the bracket that ends it",
            ),
            Self::UnmatchedBrace => explain(
                "this `}` closes nothing",
                "look above for a missing `{` or an extra `}`",
            ),
            Self::ElseWithoutIf => explain(
                "this `else` has no `if`",
                "look for a `;` after the `if (...)`, or missing braces",
            ),
            Self::MalformedNumber(text) => explain(
                format!("`{text}` is not a number that C can read"),
                "write it like `12`, `0x1F`, `12u`, `1.5f` or `1e-3`; an integer must fit in 64 \
                 bits",
            ),
            Self::InvalidTypeSpecifiers(words) => explain(
                format!("`{}` is not a type", words.join(" ")),
                "keep one of these words",
            ),
            Self::NameInTypeName => explain(
                "a type ends before this name",
                "look for a missing `)` or `,`",
            ),
            Self::TooDeep => explain(
                format!("this is nested deeper than the limit of {MAX_NESTING}"),
                "split it into several statements or functions",
            ),
        }
    }
}

fn describe_unexpected(wanted: &WantedToken, found: &FoundToken) -> Diagnostic {
    let general = match found {
        FoundToken::Text(text) => explain(
            format!("expected {wanted}, but found `{text}`"),
            "look for a missing bracket, comma or operator just before it",
        ),
        FoundToken::Stray(stray) => stray.describe(),
        FoundToken::End => explain(
            format!("expected {wanted}, but found the end"),
            "look for a bracket that is never closed",
        ),
    };
    match wanted {
        WantedToken::SemicolonAfterDefinition => {
            explain(general.message, "a struct or enum ends with `};`")
        }
        WantedToken::NameAfterKeyword(keyword) => explain(
            general.message,
            format!("`{keyword}` is a keyword, so it cannot name a variable"),
        ),
        _ => general,
    }
}

impl fmt::Display for WantedToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(text) => write!(f, "`{text}`"),
            Self::CommaOr(close) => write!(f, "`,` or `{close}`"),
            Self::SemicolonAfterDefinition => f.write_str("`;`"),
            Self::Name | Self::NameAfterKeyword(_) => f.write_str("a name"),
            Self::Type => f.write_str("a type"),
            Self::Value => f.write_str("a value"),
            Self::Operator => f.write_str("an operator"),
        }
    }
}

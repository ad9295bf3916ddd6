//! The mistakes that the text of a launch can hold, and the words for each.

use strum::IntoEnumIterator;

use super::syntax::Generator;
use crate::lang::scalar::Value;
use crate::lang::token::Token;
use crate::source::{Diagnostic, Span};

#[derive(Debug, PartialEq)]
pub enum NotationError {
    /// A character that is no part of C, such as a curly quote.
    StrayToken(Token),
    /// The front end could not evaluate a number.
    NotAConstant(Diagnostic),
    /// An argument has none of the notation's forms, and the front end could not evaluate it.
    NotAnArgument(Diagnostic),
    /// `<<` stands where `<<<` should.
    ShortChevrons(Span),
    UnclosedChevrons(Span),
    /// `<<< >>>` holds one thing, or more than four.
    BadConfiguration(Span),
    ArgumentsNotInParentheses(Span),
    TrailingText(Span),
    UnclosedList(Span),
    /// A grid or block has no axes, or more than three.
    BadRank(Span),
    /// The size along an axis is 0, or does not fit in 32 bits.
    SizeOutOfRange {
        span: Span,
        size: u64,
    },
    /// A size is negative or has a fraction.
    NotASize {
        span: Span,
        value: Value,
    },
    /// The step of `iota` is negative or has a fraction.
    NotAStep {
        span: Span,
        value: Value,
    },
    /// An image is asked for with other than 1, 3 or 4 channels.
    BadChannels(Span),
    BadTextureOption(Span),
    /// A generator has the wrong operands, or its name is misspelt.
    MisusedGenerator {
        span: Span,
        generator: Generator,
    },
    /// A flag that takes a size was given no text.
    EmptyFlag(&'static str),
    EmptyExpectation,
}

impl NotationError {
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            NotationError::StrayToken(token) => token.stray_error(),
            NotationError::NotAConstant(diagnostic) => diagnostic,
            NotationError::NotAnArgument(diagnostic) => {
                let usages: Vec<&str> = Generator::iter().map(usage).collect();
                diagnostic.help(format!(
                    "an argument is a number, `[1, 2, 3]`, or one of `{}`",
                    usages.join("`, `")
                ))
            }
            NotationError::ShortChevrons(span) => {
                malformed(span, "the sizes of a launch stand between `<<<` and `>>>`")
            }
            NotationError::UnclosedChevrons(span) => malformed(span, "this `<<<` has no `>>>`"),
            NotationError::BadConfiguration(span) => malformed(
                span,
                "`<<< >>>` takes the blocks and the threads per block, then perhaps shared bytes \
                 and a stream",
            ),
            NotationError::ArgumentsNotInParentheses(span) => {
                malformed(span, "the arguments must stand between `(` and `)`")
            }
            NotationError::TrailingText(span) => malformed(span, "the launch ends before this"),
            NotationError::UnclosedList(span) => malformed(span, "this list is not closed"),
            NotationError::BadRank(span) => {
                Diagnostic::at(span, "a size has one, two or three numbers")
                    .help("write `256`, `(16, 16)` or `dim3(8, 8, 4)`")
            }
            NotationError::SizeOutOfRange { span, size } => {
                Diagnostic::at(span, format!("a launch cannot have a size of {size}")).help(
                    "each size is from 1 to 2³¹ − 1; to round a division up, write `(n + 255) / \
                     256`",
                )
            }
            NotationError::NotASize { span, value } => {
                Diagnostic::at(span, format!("{value} cannot be a size"))
                    .help("use a whole number that is not negative")
            }
            NotationError::NotAStep { span, value } => Diagnostic::at(
                span,
                format!(
                    "the step of `iota` is a whole number that is not negative, and {value} is not"
                ),
            )
            .help("write other values out, as `[0, 0.5, 1]`, or read them with `file(\"x.csv\")`"),
            NotationError::BadChannels(span) => {
                Diagnostic::at(span, "an image cannot have this many channels")
                    .help("write 1 for grey, 3 for RGB, or 4 for RGBA")
            }
            NotationError::BadTextureOption(span) => {
                Diagnostic::at(span, "this is not a way to read a texture").help(
                    "write `point` or `linear`; `clamp`, `border`, `wrap` or `mirror`; \
                     `normalized`; `fraction`; or a type such as `uchar4`",
                )
            }
            NotationError::MisusedGenerator { span, generator } => {
                Diagnostic::at(span, "this is not a way to make a buffer")
                    .help(format!("write `{}`", usage(generator)))
            }
            NotationError::EmptyExpectation => Diagnostic::new("`--expect` is empty")
                .help("give it a buffer and its values, as in `sum=[64]`"),
            NotationError::EmptyFlag(flag) => Diagnostic::new(format!("`{flag}` is empty"))
                .help("give it a size such as `256` or `16,16`"),
        }
    }
}

fn malformed(span: Span, message: &str) -> Diagnostic {
    Diagnostic::at(span, message)
        .help("a launch looks like `scale<<<4, 256>>>(n = 1000, x = iota(1000))`")
}

fn usage(generator: Generator) -> &'static str {
    match generator {
        Generator::Zeros => "zeros(n)",
        Generator::Fill => "fill(n, value)",
        Generator::Iota => "iota(n)",
        Generator::Random => "random(n, low, high)",
        Generator::File => "file(\"x.npy\")",
        Generator::Image => "image(\"x.png\")",
        Generator::Texture => "texture(buffer, linear)",
        Generator::Undefined => "undefined(n)",
        Generator::Local => "local(n)",
    }
}

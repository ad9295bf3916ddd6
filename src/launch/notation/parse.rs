//! The grammar of the launch notation. Each rule stands above the function that parses it.
//!
//! Several functions take the span of what encloses their tokens. An error points there if the tokens are missing.

use strum::VariantNames;

use super::error::NotationError;
use super::split::{inside_brackets, split_at_plus, split_dim, split_launch};
use super::syntax::{ArgumentSyntax, ArgumentValue, Generator, LaunchSyntax, SpannedDim};
use super::texture::TextureOption;
use crate::arch::Dim;
use crate::lang::Unit;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::{Kind, Token, span_of, split_commas};
use crate::launch::buffer_shape::BufferShape;
use crate::source::{Span, closest};

const MAX_LIST_DEPTH: usize = 16;
/// The range of `random(n)`, which gives no bounds of its own.
const DEFAULT_RANDOM_RANGE: std::ops::Range<i128> = 0..100;

/// launch = kernel? ("<<<" dim "," dim ("," size ("," stream)?)? ">>>")? ("(" argument,* ")")?
pub fn parse_launch(tokens: &[Token], unit: &mut Unit) -> Result<LaunchSyntax, NotationError> {
    refuse_stray_tokens(tokens)?;
    let span = span_of(tokens).unwrap_or_default();
    let parts = split_launch(tokens)?;
    if !matches!(parts.configuration.len(), 0 | 2..=4) {
        return Err(NotationError::BadConfiguration(span));
    }

    let mut launch = LaunchSyntax {
        kernel: parts.kernel.to_vec(),
        ..LaunchSyntax::default()
    };
    if let [grid, block, ..] = parts.configuration[..] {
        launch.grid = Some(parse_dim(grid, span, unit)?);
        launch.block = Some(parse_dim(block, span, unit)?);
    }
    // The stream that may follow is not read, since launches run in order.
    if let Some(bytes) = parts.configuration.get(2) {
        launch.dynamic_shared = Some(parse_size(bytes, span, unit)?);
    }
    for argument in parts.arguments {
        launch.arguments.push(parse_argument(argument, span, unit)?);
    }
    Ok(launch)
}

/// dim = size | "dim3"? "(" size ("," size ("," size)?)? ")"
pub fn parse_dim(
    tokens: &[Token],
    enclosing: Span,
    unit: &mut Unit,
) -> Result<SpannedDim, NotationError> {
    let span = span_of(tokens).unwrap_or(enclosing);
    let sizes = split_dim(tokens);
    let axes = sizes.len();
    if !(1..=3).contains(&axes) {
        return Err(NotationError::BadRank(span));
    }
    let mut dim = Dim([1; 3]);
    for (axis, size) in sizes.into_iter().enumerate() {
        let size = parse_size(size, span, unit)?;
        if size == 0 || size > u32::MAX.into() {
            return Err(NotationError::SizeOutOfRange { span, size });
        }
        dim.0[axis] = size as u32;
    }
    Ok(SpannedDim { dim, axes, span })
}

/// expectations = argument,* ";"?
pub fn parse_expectations(
    tokens: &[Token],
    unit: &mut Unit,
) -> Result<Vec<ArgumentSyntax>, NotationError> {
    refuse_stray_tokens(tokens)?;
    let span = span_of(tokens).ok_or(NotationError::EmptyExpectation)?;
    let tokens = match tokens {
        [rest @ .., last] if last.is(";") => rest,
        _ => tokens,
    };
    let arguments = split_commas(tokens).into_iter();
    arguments
        .map(|argument| parse_argument(argument, span, unit))
        .collect()
}

fn refuse_stray_tokens(tokens: &[Token]) -> Result<(), NotationError> {
    match tokens.iter().find(|token| token.kind == Kind::Stray) {
        Some(stray) => Err(NotationError::StrayToken(stray.clone())),
        None => Ok(()),
    }
}

/// shape = size | "(" size,* ")" | "[" size,* "]"
fn parse_shape(
    tokens: &[Token],
    enclosing: Span,
    unit: &mut Unit,
) -> Result<BufferShape, NotationError> {
    let mut axes = inside_brackets(tokens)
        .map(split_commas)
        .unwrap_or_default();
    // Python writes a shape with one axis as `(n,)`.
    axes.pop_if(|last| last.is_empty());
    if axes.is_empty() {
        axes.push(tokens);
    }
    let lengths = axes
        .into_iter()
        .map(|axis| parse_size(axis, enclosing, unit));
    Ok(BufferShape(lengths.collect::<Result<_, _>>()?))
}

/// size = number, which must be whole and not negative
fn parse_size(tokens: &[Token], enclosing: Span, unit: &mut Unit) -> Result<u64, NotationError> {
    let value = parse_number(tokens, enclosing, unit)?;
    let has_fraction = value.scalar.is_float() && value.as_float().fract() != 0.0;
    if !has_fraction && let Ok(size) = u64::try_from(value.as_integer()) {
        return Ok(size);
    }
    let span = span_of(tokens).unwrap_or(enclosing);
    Err(NotationError::NotASize { span, value })
}

/// step = size
fn parse_step(tokens: &[Token], enclosing: Span, unit: &mut Unit) -> Result<u64, NotationError> {
    parse_size(tokens, enclosing, unit).map_err(|error| match error {
        NotationError::NotASize { span, value } => NotationError::NotAStep { span, value },
        other => other,
    })
}

/// number = a constant expression of C
fn parse_number(
    tokens: &[Token],
    enclosing: Span,
    unit: &mut Unit,
) -> Result<Value, NotationError> {
    unit.constant(tokens, enclosing)
        .map_err(NotationError::NotAConstant)
}

/// argument = (name "=")? value ("as" name)?
fn parse_argument(
    tokens: &[Token],
    enclosing: Span,
    unit: &mut Unit,
) -> Result<ArgumentSyntax, NotationError> {
    let (name, value) = match tokens {
        [name, equals, value @ ..] if name.is_word() && equals.is("=") => (Some(name), value),
        _ => (None, tokens),
    };
    let (value, label) = match value {
        [value @ .., word, label] if word.is("as") && label.is_word() => (value, Some(label)),
        _ => (value, None),
    };
    let span = span_of(value).or(span_of(tokens)).unwrap_or(enclosing);
    Ok(ArgumentSyntax {
        name: name.cloned(),
        label: label.map(|label| label.text.clone()),
        value: parse_value(value, span, unit, 0)?,
        span,
    })
}

/// value = value "+" size | list | name | generator "(" operand,* ")" | number
///
/// `depth` is the number of lists that enclose it.
fn parse_value(
    tokens: &[Token],
    span: Span,
    unit: &mut Unit,
    depth: usize,
) -> Result<ArgumentValue, NotationError> {
    // A `+` after a number is arithmetic, and after anything else an offset.
    if let Some((buffer, elements)) = split_at_plus(tokens)
        && let Ok(buffer) = parse_value(buffer, span, unit, depth)
        && buffer.as_number().is_none()
    {
        return Ok(ArgumentValue::Offset {
            buffer: Box::new(buffer),
            elements: parse_size(elements, span, unit)?,
        });
    }
    match tokens {
        [open, ..] if (open.is("[") || open.is("{")) && depth < MAX_LIST_DEPTH => {
            parse_list(tokens, span, unit, depth)
        }
        [name] if name.is_word() => Ok(ArgumentValue::Named {
            name: name.text.clone(),
            constant: unit.constant(tokens, span).ok(),
        }),
        _ => match parse_generator(tokens, span, unit, depth)? {
            Some(buffer) => Ok(buffer),
            None => parse_number_argument(tokens, span, unit),
        },
    }
}

/// list = "[" value,* "]" | "{" value,* "}"
fn parse_list(
    tokens: &[Token],
    span: Span,
    unit: &mut Unit,
    depth: usize,
) -> Result<ArgumentValue, NotationError> {
    let inside = inside_brackets(tokens).ok_or(NotationError::UnclosedList(span))?;
    let mut items = Vec::new();
    for item in split_commas(inside) {
        // A comma at the end leaves an empty item, which has no span.
        if let Some(item_span) = span_of(item) {
            items.push(parse_value(item, item_span, unit, depth + 1)?);
        }
    }
    Ok(ArgumentValue::List(items))
}

/// Gives `None` unless `tokens` call a generator with the operands that it takes.
fn parse_generator(
    tokens: &[Token],
    span: Span,
    unit: &mut Unit,
    depth: usize,
) -> Result<Option<ArgumentValue>, NotationError> {
    let [name, rest @ ..] = tokens else {
        return Ok(None);
    };
    let Ok(generator) = name.text.parse::<Generator>() else {
        return Ok(None);
    };
    let Some(operands) = inside_brackets(rest) else {
        return Ok(None);
    };
    let value = match (generator, &split_commas(operands)[..]) {
        (Generator::Zeros, [count]) => ArgumentValue::Zeros(parse_shape(count, span, unit)?),
        (Generator::Undefined, [count]) => {
            ArgumentValue::Undefined(parse_shape(count, span, unit)?)
        }
        (Generator::Iota, [count]) => ArgumentValue::Iota {
            shape: parse_shape(count, span, unit)?,
            step: 1,
        },
        (Generator::Iota, [count, step]) => ArgumentValue::Iota {
            shape: parse_shape(count, span, unit)?,
            step: parse_step(step, span, unit)?,
        },
        (Generator::Local, [count]) => ArgumentValue::Local(parse_size(count, span, unit)?),
        (Generator::Fill, [count, value]) => ArgumentValue::Fill {
            shape: parse_shape(count, span, unit)?,
            value: parse_number(value, span, unit)?,
        },
        (Generator::Random, [count]) => ArgumentValue::Random {
            shape: parse_shape(count, span, unit)?,
            low: Value::integer(Scalar::I32, DEFAULT_RANDOM_RANGE.start),
            high: Value::integer(Scalar::I32, DEFAULT_RANDOM_RANGE.end),
        },
        (Generator::Random, [count, low, high]) => ArgumentValue::Random {
            shape: parse_shape(count, span, unit)?,
            low: parse_number(low, span, unit)?,
            high: parse_number(high, span, unit)?,
        },
        (Generator::File, [[path]]) if path.kind == Kind::String => {
            ArgumentValue::File(unquote_path(path))
        }
        (Generator::Image, [[path]]) if path.kind == Kind::String => ArgumentValue::Image {
            path: unquote_path(path),
            channels: None,
        },
        (Generator::Image, [[path], channels]) if path.kind == Kind::String => {
            let channels @ (1 | 3 | 4) = parse_size(channels, span, unit)? else {
                return Err(NotationError::BadChannels(span));
            };
            ArgumentValue::Image {
                path: unquote_path(path),
                channels: Some(channels as u8),
            }
        }
        (Generator::Texture, [texels, options @ ..]) if depth < MAX_LIST_DEPTH => {
            ArgumentValue::Texture {
                texels: Box::new(parse_value(texels, span, unit, depth + 1)?),
                options: options
                    .iter()
                    .map(|option| parse_texture_option(option, span))
                    .collect::<Result<_, _>>()?,
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(value))
}

fn parse_texture_option(tokens: &[Token], enclosing: Span) -> Result<TextureOption, NotationError> {
    let option = match tokens {
        [word] => TextureOption::parse(&word.text),
        _ => None,
    };
    option.ok_or(NotationError::BadTextureOption(
        span_of(tokens).unwrap_or(enclosing),
    ))
}

/// A Windows path may be written with its backslashes single or doubled.
fn unquote_path(path: &Token) -> String {
    path.text.trim_matches('"').replace("\\\\", "\\")
}

/// A number is the last form that an argument can have, so its error says which other form may have been meant.
fn parse_number_argument(
    tokens: &[Token],
    span: Span,
    unit: &mut Unit,
) -> Result<ArgumentValue, NotationError> {
    let diagnostic = match unit.constant(tokens, span) {
        Ok(value) => return Ok(ArgumentValue::Number(value)),
        Err(diagnostic) => diagnostic,
    };
    match tokens.first().and_then(intended_generator) {
        Some(generator) => Err(NotationError::MisusedGenerator { span, generator }),
        None => Err(NotationError::NotAnArgument(diagnostic)),
    }
}

/// The generator that a word names or misspells.
fn intended_generator(word: &Token) -> Option<Generator> {
    if !word.is_word() {
        return None;
    }
    if let Ok(generator) = word.text.parse() {
        return Some(generator);
    }
    let near = closest(&word.text, Generator::VARIANTS.iter().copied())?;
    near.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::unit;

    /// Gives a parser for launches of a file that defines `N` as 64.
    fn parser() -> impl FnMut(&str) -> Result<LaunchSyntax, NotationError> {
        let mut unit = unit("#define N 64\n__global__ void k() {}");
        move |text| {
            let tokens = unit.add_text("--launch", text);
            parse_launch(&tokens, &mut unit)
        }
    }

    #[test]
    fn sizes_take_tuples_dim3_and_macros() {
        let launch = parser()("k<<<dim3(N / 16, 2), (8, 8, 4), N * 4, 0>>>();").unwrap();
        assert_eq!(launch.grid.unwrap().dim, Dim([4, 2, 1]));
        assert_eq!(launch.block.unwrap().dim, Dim([8, 8, 4]));
        assert_eq!(launch.dynamic_shared, Some(256));
    }

    #[test]
    fn every_part_may_be_left_out() {
        let mut parse = parser();
        assert_eq!(parse("k").unwrap().grid, None);
        assert_eq!(parse("k(1, n = 2)").unwrap().arguments.len(), 2);
        assert!(parse("<<<1, 2>>>").unwrap().kernel.is_empty());
    }

    #[test]
    fn a_value_is_written_back_with_its_numbers_worked_out() {
        let mut parse = parser();
        let rows = [
            ("N + 1", "65"),
            ("N", "N"),
            ("zeros(N)", "zeros(64)"),
            ("fill(2, 1 / 4.0)", "fill(2, 0.25)"),
            ("zeros((2, N / 2))", "zeros((2, 32))"),
            ("iota((N,), 4)", "iota(64, 4)"),
            (r#"image("a.png", 1)"#, r#"image("a.png", 1)"#),
            ("random(8)", "random(8, 0, 100)"),
            ("{1, [2, 3],}", "[1, [2, 3]]"),
            ("iota(N) + 1 + 2", "iota(64) + 3"),
            ("earlier + N", "earlier + 64"),
            (r#"file("a\\b.csv")"#, r#"file("a\\b.csv")"#),
        ];
        for (text, written) in rows {
            let launch = parse(&format!("k({text})")).unwrap();
            assert_eq!(launch.arguments[0].value.to_string(), written);
        }
    }

    #[test]
    fn each_mistake_has_its_own_cause() {
        use NotationError::*;
        let mut parse = parser();
        let mut error = |text| parse(text).unwrap_err();
        assert!(matches!(error("k<<1, 2>>()"), ShortChevrons(_)));
        assert!(matches!(error("k<<<1, 2()"), UnclosedChevrons(_)));
        assert!(matches!(error("k<<<1>>>()"), BadConfiguration(_)));
        assert!(matches!(
            error("k<<<1, 2>>> 3"),
            ArgumentsNotInParentheses(_)
        ));
        assert!(matches!(error("k() k()"), TrailingText(_)));
        assert!(matches!(error("k<<<(1, 1, 1, 1), 2>>>"), BadRank(_)));
        assert!(matches!(
            error("k<<<1 / N, 2>>>"),
            SizeOutOfRange { size: 0, .. }
        ));
        assert!(matches!(error("k(zeros(1.5))"), NotASize { .. }));
        assert!(matches!(error("k(iota(4, 0.5))"), NotAStep { .. }));
        assert!(matches!(error("k(zeros(-1))"), NotASize { .. }));
        assert!(matches!(error("k(zeros(M))"), NotAConstant(_)));
        assert!(matches!(error("k(linspace(3))"), NotAnArgument(_)));
        assert!(matches!(error("k(–1)"), StrayToken(_)));
    }

    #[test]
    fn a_misused_generator_is_named() {
        let mut parse = parser();
        let rows = [
            ("k(zeroes(4))", Generator::Zeros),
            ("k(fill(4))", Generator::Fill),
            ("k(file(x.npy))", Generator::File),
        ];
        for (text, intended) in rows {
            assert!(matches!(
                parse(text),
                Err(NotationError::MisusedGenerator { generator, .. }) if generator == intended
            ));
        }
    }
}

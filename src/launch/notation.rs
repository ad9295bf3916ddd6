//! Reads and writes the launch notation: `daxpy<<<4, 256>>>(n = 1000, x = iota(1000))`.

use std::fmt;

use crate::arch::Dim;
use crate::lang::Unit;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::{Kind, Name, Token, closing, lex, span_of, split_commas};
use crate::source::{Diagnostic, Span, closest};

type Parsed<T> = Result<T, Diagnostic>;

const MAX_LIST_DEPTH: usize = 16;

/// A launch as it was written, with whatever was left out.
#[derive(Clone, Default)]
pub struct Spec {
    pub kernel: Vec<Token>,
    pub grid: Option<(Dim, Span)>,
    pub block: Option<(Dim, Span)>,
    pub shared: Option<u64>,
    pub arguments: Vec<Written>,
}

#[derive(Clone)]
pub struct Written {
    pub name: Option<Token>,
    pub data: Data,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Data {
    Number(Value),
    Zeros(u64),
    Fill(u64, Value),
    Iota(u64),
    Random(u64, Value, Value),
    List(Vec<Data>),
    File(String),
    Local(u64),
    /// A buffer made earlier, or else a constant of the file.
    Named(Name, Option<Value>),
    /// A buffer that starts out undefined.
    Undefined(u64),
    /// A pointer this many elements into a buffer, as for a halo.
    Offset(Box<Data>, u64),
}

impl Data {
    pub fn contains_iota(&self) -> bool {
        match self {
            Data::Iota(_) => true,
            Data::List(items) => items.iter().any(Data::contains_iota),
            Data::Offset(buffer, _) => buffer.contains_iota(),
            _ => false,
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Data::Number(value) => value.fmt(f),
            Data::Zeros(count) | Data::Undefined(count) => write!(f, "zeros({count})"),
            Data::Fill(count, value) => write!(f, "fill({count}, {value})"),
            Data::Iota(count) => write!(f, "iota({count})"),
            Data::Random(count, low, high) => write!(f, "random({count}, {low}, {high})"),
            Data::List(items) => write!(
                f,
                "[{}]",
                items
                    .iter()
                    .map(Data::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Data::File(path) => write!(f, "file({path:?})"),
            Data::Local(count) => write!(f, "local({count})"),
            Data::Named(name, _) => f.write_str(name),
            Data::Offset(buffer, elements) => write!(f, "{buffer} + {elements}"),
        }
    }
}

/// The tokens after each `// key:`. A line with a bracket still open goes on in the next comment.
pub fn comment_lines(text: &str, key: &str) -> Vec<Vec<Token>> {
    let mut found: Vec<Vec<Token>> = Vec::new();
    let mut open = 0;
    for line in text.split('\n') {
        let comment = line
            .trim_start()
            .strip_prefix("//")
            .map(|comment| comment.trim_start_matches('/').trim_start());
        let value = comment
            .and_then(|comment| comment.split_at_checked(key.len()))
            .filter(|(word, _)| word.eq_ignore_ascii_case(key));
        let value = value.and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
        let Some(part) = value.or(comment.filter(|_| open > 0)) else {
            open = 0;
            continue;
        };
        let tokens = lex(
            part,
            0,
            (part.as_ptr().addr() - text.as_ptr().addr()) as u32,
        );
        if value.is_some() {
            open = 0;
            found.push(Vec::new());
        }
        open += tokens.iter().map(Token::nesting).sum::<i32>();
        found
            .last_mut()
            .into_iter()
            .for_each(|last| last.extend_from_slice(&tokens));
    }
    found
}

fn malformed(span: Span, problem: &str) -> Diagnostic {
    Diagnostic::at(span, problem)
        .help("a launch looks like `scale<<<4, 256>>>(n = 1000, x = iota(1000))`")
}

/// The three parts of a launch, any of which may be empty: the kernel, its sizes and its arguments.
pub fn split(tokens: &[Token]) -> Parsed<[&[Token]; 3]> {
    let name_end = tokens
        .iter()
        .position(|token| token.is("<<<") || token.is("("))
        .unwrap_or(tokens.len());
    let (kernel, mut rest) = tokens.split_at(name_end);
    if let Some(typo) = kernel.iter().find(|token| token.is("<<")) {
        return Err(malformed(
            typo.span,
            "the sizes of a launch stand between `<<<` and `>>>`",
        ));
    }
    let mut sizes = &rest[..0];
    if rest.first().is_some_and(|open| open.is("<<<")) {
        let close = rest
            .iter()
            .position(|token| token.is(">>>"))
            .ok_or_else(|| malformed(rest[0].span, "this `<<<` has no `>>>`"))?;
        (sizes, rest) = (&rest[1..close], &rest[close + 1..]);
    }
    let Some(open) = rest.first().filter(|first| !first.is(";")) else {
        return Ok([kernel, sizes, &[]]);
    };
    let close = closing(rest, 0)
        .filter(|_| open.is("("))
        .ok_or_else(|| malformed(open.span, "the arguments must stand between `(` and `)`"))?;
    match rest[close + 1..].iter().find(|token| !token.is(";")) {
        Some(extra) => Err(malformed(extra.span, "the launch ends before this")),
        None => Ok([kernel, sizes, &rest[1..close]]),
    }
}

pub fn parse(tokens: &[Token], unit: &mut Unit) -> Parsed<Spec> {
    if let Some(stray) = tokens.iter().find(|token| token.kind == Kind::Stray) {
        return Err(stray.stray_error());
    }
    let whole = span_of(tokens).unwrap_or_default();
    let [kernel, sizes, arguments] = split(tokens)?;
    let mut spec = Spec {
        kernel: kernel.to_vec(),
        ..Spec::default()
    };
    let sizes = split_commas(sizes);
    if sizes.len() == 1 || sizes.len() > 4 {
        return Err(malformed(
            whole,
            "`<<< >>>` takes the blocks and the threads per block, then perhaps shared bytes and a stream",
        ));
    }
    let mut located =
        |size: &&[Token]| dim(size, whole, unit).map(|dim| (dim, span_of(size).unwrap_or(whole)));
    (spec.grid, spec.block) = (
        sizes.first().map(&mut located).transpose()?,
        sizes.get(1).map(&mut located).transpose()?,
    );
    spec.shared = sizes
        .get(2)
        .map(|bytes| natural(bytes, whole, unit))
        .transpose()?;
    for argument in split_commas(arguments) {
        let (name, value) = match argument {
            [name, equals, value @ ..] if name.is_word() && equals.is("=") => {
                (Some(name.clone()), value)
            }
            _ => (None, argument),
        };
        let span = span_of(value).or(span_of(argument)).unwrap_or(whole);
        spec.arguments.push(Written {
            name,
            data: data(value, span, unit, 0)?,
            span,
        });
    }
    Ok(spec)
}

/// What stands inside the brackets, if they enclose all of `tokens`.
pub fn inside(tokens: &[Token]) -> Option<&[Token]> {
    (tokens.first()?.nesting() == 1 && closing(tokens, 0)? == tokens.len() - 1)
        .then(|| &tokens[1..tokens.len() - 1])
}

/// What stands on either side of the first `+` outside brackets.
pub fn split_offset(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut depth = 0;
    let plus = tokens.iter().position(|token| {
        depth += token.nesting();
        depth == 0 && token.is("+")
    })?;
    Some((&tokens[..plus], &tokens[plus + 1..]))
}

/// dim = number | "dim3"? "(" number ("," number ("," number)?)? ")"
pub fn dim(tokens: &[Token], place: Span, unit: &mut Unit) -> Parsed<Dim> {
    let span = span_of(tokens).unwrap_or(place);
    let bracketed = if tokens.first().is_some_and(|first| first.is("dim3")) {
        &tokens[1..]
    } else {
        tokens
    };
    let sizes = split_commas(inside(bracketed).unwrap_or(tokens));
    if !(1..=3).contains(&sizes.len()) {
        return Err(Diagnostic::at(span, "a size has one, two or three numbers")
            .help("write `256`, `(16, 16)` or `dim3(8, 8, 4)`"));
    }
    let mut dim = Dim([1; 3]);
    for (slot, size) in dim.0.iter_mut().zip(sizes) {
        let size = natural(size, span, unit)?;
        *slot = u32::try_from(size).ok().filter(|&size| size > 0).ok_or_else(|| {
            Diagnostic::at(span, format!("a launch cannot have a size of {size}"))
                .help("each size is from 1 to 2³¹ − 1; to round a division up, write `(n + 255) / 256`")
        })?;
    }
    Ok(dim)
}

pub fn natural(tokens: &[Token], place: Span, unit: &mut Unit) -> Parsed<u64> {
    let value = unit.constant(tokens, place)?;
    let is_whole = !value.scalar.is_float() || value.as_float().fract() == 0.0;
    u64::try_from(value.as_integer())
        .ok()
        .filter(|_| is_whole)
        .ok_or_else(|| {
            Diagnostic::at(
                span_of(tokens).unwrap_or(place),
                format!("{value} cannot be a size"),
            )
            .help("use a whole number that is not negative")
        })
}

/// data = "[" data,* "]" | generator "(" number,* ")" | "file" "(" string ")" | name | number | data "+" number
fn data(tokens: &[Token], span: Span, unit: &mut Unit, depth: usize) -> Parsed<Data> {
    const FORMS: [(&str, &str); 6] = [
        ("zeros", "zeros(n)"),
        ("fill", "fill(n, value)"),
        ("iota", "iota(n)"),
        ("random", "random(n, low, high)"),
        ("file", "file(\"x.npy\")"),
        ("local", "local(n)"),
    ];
    if let Some((buffer, elements)) = split_offset(tokens)
        && let Ok(buffer) = data(buffer, span, unit, depth)
        && !matches!(buffer, Data::Number(_) | Data::Named(_, Some(_)))
    {
        return Ok(Data::Offset(buffer.into(), natural(elements, span, unit)?));
    }
    let (first, operands) = match tokens {
        [open, ..] if (open.is("[") || open.is("{")) && depth < MAX_LIST_DEPTH => {
            let items = inside(tokens).ok_or_else(|| malformed(span, "this list is not closed"))?;
            let items = split_commas(items)
                .into_iter()
                .filter(|item| !item.is_empty());
            return items
                .map(|item| data(item, span_of(item).unwrap_or(span), unit, depth + 1))
                .collect::<Parsed<_>>()
                .map(Data::List);
        }
        [name] if name.is_word() => {
            return Ok(Data::Named(
                name.text.clone(),
                unit.constant(tokens, span).ok(),
            ));
        }
        [first, rest @ ..] if first.is_word() => {
            (first.text.as_str(), inside(rest).map(split_commas))
        }
        _ => ("", None),
    };
    let integer = |value: i128| Value::integer(Scalar::I32, value);
    Ok(match (first, operands.as_deref()) {
        ("zeros", Some([count])) => Data::Zeros(natural(count, span, unit)?),
        ("iota", Some([count])) => Data::Iota(natural(count, span, unit)?),
        ("local", Some([count])) => Data::Local(natural(count, span, unit)?),
        ("fill", Some([count, value])) => {
            Data::Fill(natural(count, span, unit)?, unit.constant(value, span)?)
        }
        ("random", Some([count])) => {
            Data::Random(natural(count, span, unit)?, integer(0), integer(100))
        }
        ("random", Some([count, low, high])) => Data::Random(
            natural(count, span, unit)?,
            unit.constant(low, span)?,
            unit.constant(high, span)?,
        ),
        ("file", Some([[path]])) if path.kind == Kind::String => {
            Data::File(path.text.trim_matches('"').replace("\\\\", "\\"))
        }
        _ => Data::Number(unit.constant(tokens, span).map_err(|error| {
            let names = FORMS.map(|(name, _)| name);
            match FORMS
                .iter()
                .find(|(name, _)| *name == first || Some(*name) == closest(first, names))
            {
                Some((_, form)) => Diagnostic::at(span, "this is not a way to make a buffer")
                    .help(format!("write `{form}`")),
                None => error.help(format!(
                    "an argument is a number, `[1, 2, 3]`, or one of `{}`",
                    FORMS.map(|(_, form)| form).join("`, `")
                )),
            }
        })?),
    })
}

//! Learns what it can from the host's own `<<< >>>`, by following its variables back to constants.

use std::collections::HashMap;

use super::notation;
use crate::arch::Dim;
use crate::lang::Unit;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::{Name, Token, closing, split_commas, synthesize};

const MAX_CHAIN: usize = 12;
const MAX_LOOKUPS: usize = 2000;

/// Each part is there only if constants give it.
#[derive(Default)]
pub struct HostLaunch {
    pub template_arguments: Vec<Token>,
    pub grid: Option<Dim>,
    pub block: Option<Dim>,
    pub shared: Option<u64>,
    pub arguments: Vec<HostArgument>,
    /// The variables whose value had to be made up.
    pub assumed: Vec<Name>,
    /// One of its sizes is 0.
    pub is_empty: bool,
}

#[derive(Clone, Copy, Default)]
pub struct HostArgument {
    pub number: Option<Value>,
    /// For a pointer, the bytes of its allocation, and how many elements into it it points.
    pub allocated: Option<u64>,
    pub offset: Option<u64>,
}

impl HostLaunch {
    /// `names` are the kernel's parameters'.
    pub fn is_huge(&self, names: &[Name]) -> bool {
        const MOST_BYTES: u64 = super::bind::MAX_HOST_BYTES / 4;
        let is_huge = |(argument, name): (&HostArgument, &Name)| {
            let elements = argument
                .number
                .filter(|_| super::guess::size_axis(name).is_some());
            argument.allocated > Some(MOST_BYTES)
                || elements.is_some_and(|count| count.as_integer() > (MOST_BYTES / 4).into())
        };
        self.arguments.iter().zip(names).any(is_huge)
    }
}

/// Where the first launch of `kernel` starts.
pub fn find_launch(tokens: &[Token], kernel: &str) -> Option<usize> {
    let is_launch = |&at: &usize| {
        let mut after = tokens[at + 1..]
            .iter()
            .take(64)
            .take_while(|token| !token.is(";") && !token.is("(") && !token.is("{"));
        tokens
            .get(at + 1)
            .is_some_and(|next| next.is("<") || next.is("<<<"))
            && after.any(|token| token.is("<<<"))
    };
    (0..tokens.len())
        .filter(|&at| tokens[at].is(kernel))
        .find(is_launch)
}

/// A variable that is passed to the kernel and has no constant value is taken to be `assume`. With `assume_any`, so is
/// every other.
pub fn read_launch(
    unit: &mut Unit,
    kernel: &str,
    assume: u32,
    assume_any: bool,
) -> Option<HostLaunch> {
    let start = find_launch(&unit.tokens, kernel)?;
    let chevrons = start
        + unit.tokens[start..]
            .iter()
            .position(|token| token.is(">>>"))?;
    let end = closing(&unit.tokens, chevrons + 1)
        .filter(|_| unit.tokens[chevrons + 1].is("("))
        .unwrap_or(chevrons);
    let launch = unit.tokens[start..=end].to_vec();
    let [name, sizes, arguments] = notation::split(&launch).ok()?;
    let (sizes, arguments) = (split_commas(sizes), split_commas(arguments));
    let before = visible(&unit.tokens[..start]);
    let mut scope = Scope {
        unit,
        before: &before,
        assume: None,
        assumable: None,
        assumed: HashMap::new(),
        lookups: 0,
    };
    let mut host = HostLaunch {
        template_arguments: scope
            .substitute(&name[1..], before.len(), 0)
            .unwrap_or(name[1..].to_vec()),
        ..HostLaunch::default()
    };
    host.block = sizes.get(1).and_then(|block| scope.dim(block));
    if host.block.is_none() && assume_any {
        scope.assume = Some(256);
        host.block = sizes.get(1).and_then(|block| scope.dim(block));
    }
    scope.assume = Some(assume);
    scope.assumable = (!assume_any).then(|| {
        arguments
            .iter()
            .filter_map(|argument| {
                if let [name] = argument {
                    Some(name.text.clone())
                } else {
                    None
                }
            })
            .collect()
    });
    host.grid = sizes.first().and_then(|grid| scope.dim(grid));
    scope.assume = None;
    host.is_empty = sizes.iter().take(2).any(|size| {
        scope
            .number(size, before.len())
            .is_some_and(|size| !size.is_true())
    });
    host.shared = sizes.get(2).map_or(Some(0), |bytes| {
        scope
            .number(bytes, before.len())?
            .as_integer()
            .try_into()
            .ok()
    });
    host.arguments = arguments
        .iter()
        .map(|argument| scope.argument(argument))
        .collect();
    host.assumed = scope
        .assumed
        .iter()
        .map(|(name, value)| format!("`{name}` to be {value}").into())
        .collect();
    host.assumed.sort();
    Some(host)
}

/// Drops the bodies of the functions that ended before the launch.
fn visible(tokens: &[Token]) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::new();
    let mut at = 0;
    let mut is_outermost = true;
    while let Some(token) = tokens.get(at) {
        let is_body = token.is("{") && is_outermost && kept.last().is_some_and(|last| last.is(")"));
        match is_body.then(|| closing(tokens, at)) {
            Some(Some(close)) => {
                kept.truncate(
                    kept.iter()
                        .rposition(|token| token.is(";"))
                        .map_or(0, |end| end + 1),
                );
                at = close;
            }
            opened => {
                is_outermost &= opened.is_none();
                kept.push(token.clone());
            }
        }
        at += 1;
    }
    kept
}

struct Scope<'a> {
    unit: &'a mut Unit,
    before: &'a [Token],
    assume: Option<u32>,
    /// `None` for all.
    assumable: Option<Vec<Name>>,
    assumed: HashMap<Name, u32>,
    lookups: usize,
}

impl<'a> Scope<'a> {
    fn number(&mut self, tokens: &[Token], end: usize) -> Option<Value> {
        let tokens = self.substitute(tokens, end, 0)?;
        self.unit.constant(&tokens, tokens.first()?.span).ok()
    }

    fn argument(&mut self, tokens: &[Token]) -> HostArgument {
        let (pointer, elements) = match tokens {
            [address, name, index @ ..] if address.is("&") => {
                (std::slice::from_ref(name), notation::inside(index))
            }
            _ => notation::split_offset(tokens).map_or((tokens, None), |(pointer, elements)| {
                (pointer, Some(elements))
            }),
        };
        let elements = elements.and_then(|elements| self.number(elements, self.before.len()));
        HostArgument {
            number: self.number(tokens, self.before.len()),
            allocated: self.allocation(pointer),
            offset: elements
                .and_then(|elements| elements.as_integer().try_into().ok())
                .filter(|&elements| elements > 0),
        }
    }

    fn dim(&mut self, tokens: &[Token]) -> Option<Dim> {
        let end = self.before.len();
        let sizes: Vec<Value> = match tokens {
            [name] if self.dim3_declaration(&name.text, end).is_some() => ["x", "y", "z"]
                .iter()
                .map(|axis| self.component(&name.text, axis, end, 0))
                .collect::<Option<_>>()?,
            _ => self
                .sizes(tokens)
                .into_iter()
                .map(|size| self.number(size, end))
                .collect::<Option<_>>()?,
        };
        let mut dim = Dim([1; 3]);
        for (slot, size) in dim.0.iter_mut().zip(sizes) {
            *slot = u32::try_from(size.as_integer())
                .ok()
                .filter(|&size| size > 0)?;
        }
        Some(dim)
    }

    /// The expressions in `dim3(a, b)`, `{a, b}` or a bare `a`.
    fn sizes<'t>(&self, tokens: &'t [Token]) -> Vec<&'t [Token]> {
        let named = tokens.first().is_some_and(|first| first.is("dim3"));
        split_commas(notation::inside(&tokens[usize::from(named)..]).unwrap_or(tokens))
    }

    /// The expression that starts at `start`.
    fn expression_at(&self, start: usize) -> &'a [Token] {
        let rest = self.before.get(start..).unwrap_or(&[]);
        let mut depth = 0;
        let ends = |token: &Token| {
            depth += token.nesting();
            depth < 0 || depth == 0 && (token.is(",") || token.is(";"))
        };
        &rest[..rest.iter().position(ends).unwrap_or(rest.len())]
    }

    /// Where `name` stands before `end`, latest first.
    fn uses(&self, name: &str, end: usize) -> Vec<usize> {
        (0..end)
            .rev()
            .filter(|&at| {
                self.before[at].is(name)
                    && (at == 0 || !matches!(self.before[at - 1].text.as_str(), "." | "->"))
            })
            .collect()
    }

    fn text(&self, at: usize) -> &str {
        self.before.get(at).map_or("", |token| &token.text)
    }

    fn statement_words(&self, at: usize) -> impl Iterator<Item = &'a Token> + use<'a> {
        self.before[..at]
            .iter()
            .rev()
            .take_while(|token| !token.is(";") && !token.is("{"))
    }

    fn dim3_declaration(&self, name: &str, end: usize) -> Option<usize> {
        let declares = |&at: &usize| {
            at > 0
                && (self.text(at - 1) == "dim3"
                    || self.text(at - 1) == ","
                        && self.statement_words(at).any(|word| word.is("dim3"))
                        && self.statement_words(at).map(Token::nesting).sum::<i32>() == 0)
                || self.text(at + 1) == "=" && self.text(at + 2) == "dim3"
        };
        self.uses(name, end).into_iter().find(declares)
    }

    fn component(&mut self, name: &str, axis: &str, end: usize, depth: usize) -> Option<Value> {
        let declared = self.dim3_declaration(name, end)?;
        let assigned = self.uses(name, end).into_iter().find(|&at| {
            at > declared
                && [".", axis, "="]
                    .iter()
                    .zip(at + 1..)
                    .all(|(text, at)| self.text(at) == *text)
        });
        let whole = self.expression_at(declared + 1 + usize::from(self.text(declared + 1) == "="));
        let one = synthesize("1", self.before[declared].span);
        let (tokens, at) = match assigned {
            Some(at) => (self.expression_at(at + 4), at),
            None => (
                self.sizes(whole)
                    .get("xyz".find(axis)?)
                    .copied()
                    .unwrap_or(&one),
                declared,
            ),
        };
        let tokens = self.substitute(tokens, at, depth + 1)?;
        self.unit
            .constant(&tokens, one[0].span)
            .ok()
            .map(|value| value.to(Scalar::U32))
    }

    /// The latest value that constants give to `name`, in its declared type.
    fn variable(&mut self, name: &Token, end: usize, depth: usize) -> Option<Value> {
        let uses = self.uses(&name.text, end);
        let ty = uses.iter().find_map(|&at| {
            self.before.get(at.checked_sub(1)?).filter(|word| {
                matches!(
                    word.text.as_str(),
                    "int" | "unsigned" | "long" | "size_t" | "float" | "double" | "uint"
                )
            })
        });
        let cast = ty.map_or(Vec::new(), |ty| {
            synthesize(&format!("({})", ty.text), name.span)
        });
        uses.into_iter()
            .filter(|&at| self.text(at + 1) == "=")
            .collect::<Vec<_>>()
            .into_iter()
            .find_map(|at| {
                let value = self.substitute(self.expression_at(at + 2), at, depth + 1)?;
                self.unit
                    .constant(
                        &[
                            cast.clone(),
                            synthesize("(", name.span),
                            value,
                            synthesize(")", name.span),
                        ]
                        .concat(),
                        name.span,
                    )
                    .ok()
            })
    }

    /// Replaces the host's variables by their values.
    fn substitute(&mut self, tokens: &[Token], end: usize, depth: usize) -> Option<Vec<Token>> {
        self.lookups += 1;
        if depth > MAX_CHAIN || self.lookups > MAX_LOOKUPS {
            return None;
        }
        let mut output = Vec::new();
        let mut rest = tokens;
        while let [token, after @ ..] = rest {
            rest = after;
            let value = match after {
                _ if !token.is_word() => None,
                [dot, axis, tail @ ..] if dot.is(".") => {
                    rest = tail;
                    Some(self.component(&token.text, &axis.text, end, depth)?)
                }
                [next, ..] if next.is("(") || next.is("::") => None,
                _ => self
                    .variable(token, end, depth)
                    .or_else(|| self.assumption(token)),
            };
            match value {
                Some(value)
                    if depth == 0 && value.scalar == Scalar::I32 && value.as_integer() >= 0 =>
                {
                    output.extend(synthesize(&value.to_string(), token.span))
                }
                Some(value) if depth == 0 && value.scalar == Scalar::U32 => {
                    output.extend(synthesize(&format!("{value}u"), token.span))
                }
                Some(value) => output.extend(synthesize(
                    &format!("(({}){value})", value.scalar.name().replace("uchar", "int")),
                    token.span,
                )),
                None => output.push(token.clone()),
            }
        }
        Some(output)
    }

    fn assumption(&mut self, name: &Token) -> Option<Value> {
        let may_assume = !self.unit.declares(&name.text)
            || self
                .unit
                .constant(std::slice::from_ref(name), name.span)
                .is_err()
                && self.assumable.is_some();
        if let Some(value) = self.assume.filter(|_| {
            may_assume
                && self
                    .assumable
                    .as_ref()
                    .is_none_or(|names| names.contains(&name.text))
        }) {
            self.assumed.entry(name.text.clone()).or_insert(value);
        }
        self.assumed
            .get(&name.text)
            .map(|&value| Value::integer(Scalar::I32, value.into()))
    }

    /// The bytes in `cudaMalloc(&name, bytes)`.
    fn allocation(&mut self, argument: &[Token]) -> Option<u64> {
        let [name] = argument else { return None };
        let allocates = |&at: &usize| {
            at > 0
                && self.text(at - 1) == "&"
                && self.text(at + 1) == ","
                && self
                    .statement_words(at)
                    .any(|word| word.is("cudaMalloc") || word.is("cudaMallocManaged"))
        };
        let at = self
            .uses(&name.text, self.before.len())
            .into_iter()
            .find(allocates)?;
        self.number(self.expression_at(at + 2), at)?
            .as_integer()
            .try_into()
            .ok()
    }
}

//! Defines and expands macros.

use std::borrow::Cow;

use rustc_hash::FxHashSet as HashSet;

use super::Preprocessor;
use crate::lang::token::{Kind, Name, Token, closing, spell, split_commas, synthesize};
use crate::source::{Diagnostic, Result, Span, count};

const MAX_ARGUMENT_DEPTH: usize = 200;
const MAX_TOKEN_BYTES: usize = 1 << 16;

pub struct Macro {
    /// `None` for a macro without parentheses.
    parameters: Option<Vec<Name>>,
    variadic: bool,
    body: Vec<Token>,
}

impl Macro {
    pub fn parse(directive: Span, tokens: &[Token]) -> Result<(Name, Macro), Diagnostic> {
        let malformed = || {
            Diagnostic::at(directive, "this `#define` is malformed")
                .help("write `#define NAME body` or `#define NAME(a, b) body`")
        };
        let (name, rest) = tokens
            .split_first()
            .filter(|(name, _)| name.is_word())
            .ok_or_else(malformed)?;
        if !rest
            .first()
            .is_some_and(|open| open.is("(") && !open.after_space)
        {
            return Ok((
                name.text.clone(),
                Macro {
                    parameters: None,
                    variadic: false,
                    body: rest.to_vec(),
                },
            ));
        }
        let close = rest
            .iter()
            .position(|token| token.is(")"))
            .ok_or_else(malformed)?;
        let parameters =
            split_commas(&rest[1..close])
                .into_iter()
                .map(|parameter| match parameter {
                    [dots] if dots.is("...") => Ok("__VA_ARGS__".into()),
                    [word, dots @ ..]
                        if word.is_word() && dots.iter().all(|dots| dots.is("...")) =>
                    {
                        Ok(word.text.clone())
                    }
                    _ => Err(malformed()),
                });
        let parameters = Some(parameters.collect::<Result<_, _>>()?);
        Ok((
            name.text.clone(),
            Macro {
                parameters,
                variadic: rest[close - 1].is("..."),
                body: rest[close + 1..].to_vec(),
            },
        ))
    }

    /// Keeps what `__VA_OPT__(...)` holds only if there are further arguments.
    fn body_for(&self, arguments: &[Vec<Token>]) -> Cow<'_, [Token]> {
        let mut body = Cow::from(&self.body[..]);
        while let Some(at) = body
            .iter()
            .position(|token| self.variadic && token.is("__VA_OPT__"))
            && let Some(close) = closing(&body, at + 1).filter(|_| body[at + 1].is("("))
        {
            let kept = if arguments.last().is_none_or(Vec::is_empty) {
                &[]
            } else {
                &body[at + 2..close]
            };
            body = [&body[..at], kept, &body[close + 1..]].concat().into();
        }
        body
    }

    fn parameter(&self, token: &Token) -> Option<usize> {
        self.parameters
            .as_ref()?
            .iter()
            .position(|name| *name == token.text)
    }
}

/// The tokens still to scan, last first. An `End` token marks where the macro that it names stops expanding.
struct Input<'a> {
    stack: Vec<Token>,
    expanding: &'a mut HashSet<Name>,
}

impl Input<'_> {
    fn peek(&mut self) -> Option<&Token> {
        while let Some(marker) = self.stack.pop_if(|token| token.kind == Kind::End) {
            self.expanding.remove(&marker.text);
        }
        self.stack.last()
    }

    fn next(&mut self) -> Option<Token> {
        self.peek()?;
        let mut token = self.stack.pop()?;
        token.painted |= token.is_word() && self.expanding.contains(&token.text);
        Some(token)
    }

    /// Reads `( arguments )`, and gives them with the span of the whole use.
    fn arguments(
        &mut self,
        name: &Token,
        definition: &Macro,
        wanted: usize,
    ) -> Result<(Vec<Vec<Token>>, Span), Diagnostic> {
        self.next();
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        let close = loop {
            let token = self.next().ok_or_else(|| {
                Diagnostic::at(
                    name.span,
                    format!("the arguments of the macro `{}` never end", name.text),
                )
                .help("add the missing `)`")
            })?;
            match token.text.as_str() {
                ")" if depth == 0 => break token.span,
                "," if depth == 0 && !(definition.variadic && arguments.len() + 1 == wanted) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(token);
        };
        if wanted > 0 || !current.is_empty() {
            arguments.push(current);
        }
        if definition.variadic && arguments.len() + 1 == wanted {
            arguments.push(Vec::new());
        }
        let span = name.span.to(close);
        if arguments.len() != wanted {
            let message = format!(
                "the macro `{}` takes {}, not {}",
                name.text,
                count(wanted as u64, "argument"),
                arguments.len()
            );
            return Err(Diagnostic::at(span, message)
                .help("put parentheses round an argument that holds a comma"));
        }
        Ok((arguments, span))
    }
}

impl Preprocessor {
    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Diagnostic> {
        self.expand_within(tokens, &mut HashSet::default(), 0)
    }

    fn expand_within(
        &mut self,
        mut tokens: Vec<Token>,
        expanding: &mut HashSet<Name>,
        depth: usize,
    ) -> Result<Vec<Token>, Diagnostic> {
        let mut output = Vec::with_capacity(tokens.len());
        tokens.reverse();
        let mut input = Input {
            stack: tokens,
            expanding,
        };
        while let Some(token) = input.next() {
            let definition = (token.is_word() && !token.painted)
                .then(|| self.macros.get(&token.text))
                .flatten();
            let Some(definition) = definition.cloned() else {
                output.push(self.predefined(token));
                continue;
            };
            let (arguments, span) = match &definition.parameters {
                None => (Vec::new(), token.span),
                Some(names) if input.peek().is_some_and(|next| next.is("(")) => {
                    input.arguments(&token, &definition, names.len())?
                }
                Some(_) => {
                    output.push(token);
                    continue;
                }
            };
            if depth > MAX_ARGUMENT_DEPTH {
                let error = Diagnostic::at(
                    span,
                    format!("macro calls are nested more than {MAX_ARGUMENT_DEPTH} deep"),
                );
                return Err(error.help("keep the inner results in variables"));
            }
            self.spend(1 + arguments.iter().map(Vec::len).sum::<usize>(), span)?;
            let mut body =
                self.substitute(&definition, &arguments, span, input.expanding, depth)?;
            if let Some(first) = body.first_mut() {
                first.after_space = token.after_space;
            }
            input.expanding.insert(token.text.clone());
            input.stack.push(Token {
                kind: Kind::End,
                ..token
            });
            input.stack.extend(body.into_iter().rev());
        }
        Ok(output)
    }

    fn predefined(&self, token: Token) -> Token {
        match token.text.as_str() {
            "__LINE__" => {
                let line = i64::from(self.sources.line(token.span))
                    + self.line_shifts.get(&token.span.file).unwrap_or(&0);
                Token::new(Kind::Number, line.max(0).to_string(), token.span)
            }
            "__FILE__" => Token::new(
                Kind::String,
                format!("{:?}", self.sources.file(token.span.file).name),
                token.span,
            ),
            _ => token,
        }
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        span: Span,
        expanding: &mut HashSet<Name>,
        depth: usize,
    ) -> Result<Vec<Token>, Diagnostic> {
        let mut output: Vec<Token> = Vec::new();
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let (mut pasting, mut left_is_empty) = (false, true);
        let body = definition.body_for(arguments);
        let mut body = body.iter().peekable();
        while let Some(token) = body.next() {
            if token.is("##") {
                pasting = true;
                continue;
            }
            let stringified = body
                .peek()
                .filter(|_| token.is("#"))
                .and_then(|next| definition.parameter(next));
            let parameter = definition.parameter(token);
            let mut piece = match (stringified, parameter) {
                (Some(index), _) => {
                    body.next();
                    let text = spell(&arguments[index])
                        .replace('\\', "\\\\")
                        .replace('"', "\\\"");
                    vec![Token::new(Kind::String, format!("\"{text}\""), span)]
                }
                (_, Some(index)) if pasting || body.peek().is_some_and(|next| next.is("##")) => {
                    arguments[index].clone()
                }
                (_, Some(index)) => match &expanded[index] {
                    Some(tokens) => tokens.clone(),
                    None => expanded[index]
                        .insert(self.expand_within(
                            arguments[index].clone(),
                            expanding,
                            depth + 1,
                        )?)
                        .clone(),
                },
                _ => vec![Token {
                    span,
                    ..token.clone()
                }],
            };
            self.spend(
                piece.iter().map(|token| 1 + token.text.len() / 16).sum(),
                span,
            )?;
            if let Some(first) = piece.first_mut() {
                first.after_space = token.after_space;
            }
            let is_rest = definition.variadic && parameter == Some(arguments.len() - 1);
            if pasting && is_rest && output.last().is_some_and(|last| last.is(",")) {
                // GNU's `, ## __VA_ARGS__` drops the comma when there are no arguments.
                output.pop_if(|_| piece.is_empty());
            } else if pasting && !left_is_empty && !piece.is_empty() {
                let text = format!(
                    "{}{}",
                    output.pop().map(|left| left.text).unwrap_or_default(),
                    piece[0].text
                );
                if text.len() > MAX_TOKEN_BYTES {
                    return Err(Diagnostic::at(span, "`##` makes a name longer than 64 KiB")
                        .help("look for a macro that doubles its argument"));
                }
                piece.splice(..1, synthesize(&text, span));
            }
            left_is_empty = piece.is_empty() && (left_is_empty || !pasting);
            pasting = false;
            output.append(&mut piece);
        }
        Ok(output)
    }
}

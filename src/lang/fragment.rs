//! Makes a kernel from a fragment, such as the few lines in a forum question.
//!
//! Only tokens are added, so lines and errors stay the user's own.

use std::collections::BTreeSet;

use super::Dialect;
use super::parse::Parser;
use super::syntax::Path;
use super::token::{Kind, Name, Token, closing, spell, split_commas, synthesize};
use super::typing::Typer;
use crate::source::{Diagnostic, Sources, Span};

const KERNEL: &str = "fragment";
const WORK: &str = "__ws_work";
const MAX_ROUNDS: usize = 6;

type Guesses = Vec<(Name, Guess)>;

#[derive(Clone, Debug)]
pub struct Fragment {
    pub kind: FragmentKind,
    /// A sentence for each undeclared name.
    pub guesses: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FragmentKind {
    Statements,
    /// A launch with no kernel: only its grid can be drawn.
    Launch,
}

/// What an undeclared name is taken for.
#[derive(Clone, PartialEq)]
enum Guess {
    ThreadIndex,
    Lane,
    /// With its element type, and how many subscripts it takes.
    Buffer(&'static str, usize),
    Number(&'static str),
    Variable(&'static str),
    Constant(u32),
    /// True in every other thread.
    Condition,
    /// One number in global memory, whose address is taken.
    Shared,
    /// A buffer of structs with these fields.
    Records(Vec<Name>),
    /// A parameter of the lone function, as it declares it.
    Declared(String),
    Work,
}

/// Fails with no diagnostics if `tokens` do not look like a fragment.
pub fn wrap(
    tokens: &[Token],
    dialect: Dialect,
    sources: &Sources,
    parser: &Parser,
    type_file: impl Fn(&mut Parser, Vec<Token>) -> Typer,
) -> Result<(Fragment, Parser, Typer), Vec<Diagnostic>> {
    let (helpers, mut statements) = split_helpers(tokens, parser);
    let mut guesses = Guesses::new();
    if statements.iter().all(|token| token.is(";"))
        && let Some((call, parameters)) = call_of_last(&helpers, dialect)
    {
        (statements, guesses) = (call, parameters);
    }
    let Some(first) = statements.first() else {
        return Err(Vec::new());
    };
    let build = |file: Vec<Token>| {
        let mut parser = parser.clone();
        let typer = type_file(&mut parser, file);
        (parser, typer)
    };
    if let Some(chevrons) = statements.iter().position(|token| token.is("<<<")) {
        let name = statements[..chevrons]
            .iter()
            .rev()
            .take(64)
            .find(|token| token.is_word())
            .unwrap_or(first);
        let index = "blockIdx.x * blockDim.x + threadIdx.x";
        let (parser, typer) = build(synthesize(
            &format!("__global__ void {}() {{ int i = {index}; }}", name.text),
            name.span,
        ));
        return Ok((
            Fragment {
                kind: FragmentKind::Launch,
                guesses: Vec::new(),
            },
            parser,
            typer,
        ));
    }
    let mut body = mark_work(&statements, sources);
    if let Some(last) = body.last().filter(|last| !last.is(";") && !last.is("}")) {
        body.extend(synthesize(";", last.span));
    }
    for round in 0.. {
        let (parser, mut typer) =
            build([helpers.clone(), kernel_around(&body, &guesses, dialect)].concat());
        typer.kernel(&Path::plain(KERNEL, first.span));
        let known = guesses.len();
        for (name, _) in &typer.undeclared {
            if !guesses.iter().any(|(guessed, _)| guessed == name) && guesses.len() < 64 {
                guesses.extend(guess(name, &body, dialect).map(|guess| (name.clone(), guess)));
            }
        }
        // What needed a constant to be declared is not undeclared after all.
        let is_constant = |(_, guess): &(Name, Guess)| matches!(guess, Guess::Constant(_));
        if guesses[known..].iter().any(is_constant) {
            guesses
                .extract_if(known.., |guess| !is_constant(guess))
                .for_each(drop);
        }
        if guesses.len() == known || round == MAX_ROUNDS {
            let guesses = guesses
                .iter()
                .map(|(name, guess)| describe(name, guess))
                .collect();
            return if typer.errors.is_empty() {
                Ok((
                    Fragment {
                        kind: FragmentKind::Statements,
                        guesses,
                    },
                    parser,
                    typer,
                ))
            } else {
                Err(typer.errors)
            };
        }
    }
    Err(Vec::new())
}

/// A whole kernel may have `...` for some of its statements. With `...` for its parameters, it is only its body.
pub fn fill_gaps(tokens: Vec<Token>, sources: &Sources) -> Vec<Token> {
    let Some(head) = tokens
        .iter()
        .position(|token| matches!(token.text.as_str(), "__global__" | "__kernel" | "kernel"))
    else {
        return tokens;
    };
    let open = tokens[head..]
        .iter()
        .position(|token| token.is("{"))
        .map(|open| head + open);
    let Some((open, close)) = open.and_then(|open| Some((open, closing(&tokens, open)?))) else {
        return tokens;
    };
    if tokens[head..open]
        .windows(3)
        .any(|list| list[0].is("(") && is_dots(&list[1]) && list[2].is(")"))
    {
        return [&tokens[..head], &tokens[open..=close]].concat();
    }
    let has_gap = tokens[open..close]
        .windows(2)
        .any(|pair| matches!(pair[0].text.as_str(), "{" | "}" | ";") && is_dots(&pair[1]));
    if has_gap {
        [
            &tokens[..open],
            &mark_work(&tokens[open..close], sources),
            &tokens[close..],
        ]
        .concat()
    } else {
        tokens
    }
}

fn is_dots(token: &Token) -> bool {
    token.is("...") || token.is("…")
}

/// A call of the last `__device__` function. Its first number is the thread's index, and the rest are the kernel's.
fn call_of_last(helpers: &[Token], dialect: Dialect) -> Option<(Vec<Token>, Guesses)> {
    let head = helpers
        .iter()
        .rposition(|token| token.is("__device__") && dialect == Dialect::Cuda)?;
    let open = head + helpers[head..].iter().position(|token| token.is("("))?;
    let [.., returned, name] = &helpers[head..open] else {
        return None;
    };
    let mut guesses = Guesses::new();
    for parameter in split_commas(&helpers[open + 1..closing(helpers, open)?]) {
        let parameter: Vec<Token> = parameter
            .iter()
            .take_while(|token| !token.is("="))
            .filter(|token| !token.is("&"))
            .cloned()
            .collect();
        let is_number = parameter.iter().all(Token::is_word)
            && parameter
                .iter()
                .any(|word| matches!(word.text.as_str(), "int" | "unsigned" | "float" | "T"));
        let is_first = guesses
            .iter()
            .all(|(_, guess)| *guess != Guess::ThreadIndex);
        let guess = if is_number && is_first {
            Guess::ThreadIndex
        } else {
            Guess::Declared(spell(&parameter))
        };
        guesses.push((
            parameter
                .iter()
                .rfind(|token| token.is_word())?
                .text
                .clone(),
            guess,
        ));
    }
    let arguments: Vec<&str> = guesses.iter().map(|(name, _)| name.as_str()).collect();
    let result = if returned.is("void") {
        ""
    } else {
        "auto result = "
    };
    Some((
        synthesize(
            &format!("{result}{}({});", name.text, arguments.join(", ")),
            name.span,
        ),
        guesses,
    ))
}

/// Separates whole functions, which stay outside the kernel, from everything else.
fn split_helpers(tokens: &[Token], parser: &Parser) -> (Vec<Token>, Vec<Token>) {
    let (mut helpers, mut statements) = (Vec::new(), Vec::new());
    let mut rest = tokens;
    while !rest.is_empty() {
        let stop = rest
            .iter()
            .position(|token| token.is(";") || token.is("{"))
            .unwrap_or(rest.len() - 1);
        let end = if rest[stop].is("{") {
            closing(rest, stop).unwrap_or(rest.len() - 1)
        } else {
            stop
        };
        let open = rest[..stop]
            .iter()
            .position(|token| token.is("("))
            .filter(|&open| open >= 2);
        let is_function = rest[stop].is("{")
            && rest[stop.saturating_sub(1)].is(")")
            && open.is_some_and(|open| {
                rest[open - 1].is_word() && !parser.is_reserved(&rest[open - 1].text)
            });
        let is_type = matches!(
            rest[0].text.as_str(),
            "struct" | "typedef" | "using" | "__constant__" | "__device__"
        ) || rest[0].is(";") && statements.is_empty();
        if is_function || is_type {
            &mut helpers
        } else {
            &mut statements
        }
        .extend_from_slice(&rest[..=end]);
        rest = &rest[end + 1..];
    }
    (helpers, statements)
}

/// Replaces `... words ...`, and a lone `...`, by a call that stands for some work.
fn mark_work(tokens: &[Token], sources: &Sources) -> Vec<Token> {
    let mut output: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        at += 1;
        if !is_dots(token) {
            output.push(token.clone());
            continue;
        }
        let is_prose = |next: &&Token| {
            sources.line(next.span) == sources.line(token.span)
                && !matches!(next.text.as_str(), "{" | "}" | ";")
        };
        let mut words = tokens[at..].iter().take(100).take_while(is_prose);
        let starts_statement = output
            .last()
            .is_none_or(|last| matches!(last.text.as_str(), "{" | "}" | ";" | ":" | ")" | "else"));
        at += match words.clone().position(is_dots) {
            Some(close) => close + 1,
            None if starts_statement && words.all(|word| word.is_word()) => {
                tokens[at..].iter().take(100).take_while(is_prose).count()
            }
            None => 0,
        };
        let ends = starts_statement && !tokens.get(at).is_some_and(|next| next.is(";"));
        output.extend(synthesize(
            &format!("{WORK}(){}", if ends { ";" } else { "" }),
            token.span.to(tokens[at - 1].span),
        ));
    }

    output
}

fn guess(name: &str, body: &[Token], dialect: Dialect) -> Option<Guess> {
    if super::typing::translation(name, dialect == Dialect::Cuda).is_some() {
        return None;
    }
    let uses: Vec<usize> = (0..body.len()).filter(|&at| body[at].is(name)).collect();
    let after = |at: usize| body.get(at + 1).map_or("", |token| token.text.as_str());
    let first = *uses.first()?;
    let subscripts = |at: usize| {
        std::iter::successors(Some(at), |&end| {
            closing(body, end + 1).filter(|_| after(end) == "[")
        })
        .count()
            - 1
    };
    // A value that is used to index, or with an operator for integers, cannot be a float.
    let has_floats = body.iter().any(|token| {
        token.is("float")
            || token.is("double")
            || token.kind == Kind::Number && token.text.contains('.')
    });
    let is_integral = uses.iter().any(|&at| {
        let start = body[..at]
            .iter()
            .rposition(|token| matches!(token.text.as_str(), ";" | "{" | "}"))
            .map_or(0, |end| end + 1);
        let statement = body[start..]
            .iter()
            .take_while(|token| !token.is(";") && !token.is("{"));
        let depth: i32 = body[start..at]
            .iter()
            .map(|token| i32::from(token.is("[")) - i32::from(token.is("]")))
            .sum();
        depth > 0
            || statement.into_iter().any(|token| {
                matches!(
                    token.text.as_str(),
                    "int" | "%" | "<<" | ">>" | "^" | "|" | "&" | "switch"
                )
            })
    });
    let element = if has_floats && !is_integral {
        "float"
    } else {
        "int"
    };
    let is_assigned = |&at: &usize| {
        matches!(after(at), "++" | "--")
            || after(at).ends_with('=') && !matches!(after(at), "==" | "!=" | "<=" | ">=")
    };
    let before = |at: usize, back: usize| {
        body.get(at.wrapping_sub(back))
            .map_or("", |token| token.text.as_str())
    };
    let field = |&at: &usize| {
        let end = closing(body, at + 1).filter(|&end| after(at) == "[" && after(end) == ".")?;
        Some(body.get(end + 2)?.text.clone())
    };
    let fields: BTreeSet<Name> = uses.iter().filter_map(field).collect();
    let is_macro = !name.contains(char::is_lowercase) && name.len() > 1;
    let sizes_array = |&at: &usize| {
        before(at, 1) == "["
            && matches!(
                before(at, 3),
                "float" | "int" | "double" | "unsigned" | "char"
            )
    };
    Some(match name.to_lowercase().replace('_', "").as_str() {
        _ if after(first) == "(" => Guess::Work,
        _ if !fields.is_empty() => Guess::Records(fields.into_iter().collect()),
        _ if uses.iter().any(|&at| after(at) == "[") => {
            Guess::Buffer(element, uses.iter().map(|&at| subscripts(at)).max()?.min(4))
        }
        _ if body.get(first + 1).is_some_and(Token::is_word) => return None,
        _ if uses
            .iter()
            .any(|&at| before(at, 1) == "&" && before(at, 3).starts_with("atomic")) =>
        {
            Guess::Shared
        }
        _ if is_assigned(&first) => Guess::Variable(element),
        _ if before(first, 1) == "(" && before(first, 2).starts_with("atomic") => {
            Guess::Buffer(element, 1)
        }
        word if word.contains("mask") && (is_macro || before(first, 2).ends_with("_sync")) => {
            Guess::Constant(u32::MAX)
        }
        "warpsize" | "warpwidth" => Guess::Constant(32),
        word if uses.iter().any(sizes_array)
            || is_macro
                && ["block", "tile", "threads"]
                    .iter()
                    .any(|part| word.contains(part)) =>
        {
            Guess::Constant(if body.iter().any(|token| token.is("y")) {
                16
            } else {
                64
            })
        }
        _ if uses
            .iter()
            .all(|&at| before(at, 2) == "if" && after(at) == ")") =>
        {
            Guess::Condition
        }
        "i" | "id" | "tid" | "idx" | "gid" | "index" | "tx" | "t" | "threadid" | "thread"
        | "lid" => Guess::ThreadIndex,
        "lane" | "laneid" => Guess::Lane,
        "n" | "size" | "count" | "len" | "length" | "width" | "height" => Guess::Number("int"),
        _ => Guess::Number(element),
    })
}

fn describe(name: &str, guess: &Guess) -> String {
    match guess {
        Guess::ThreadIndex => format!("`{name}` is the thread's index"),
        Guess::Lane => format!("`{name}` is the thread's lane"),
        Guess::Buffer(element, _) => format!("`{name}` is a buffer of `{element}`"),
        Guess::Number(ty) => format!("`{name}` is a parameter of type `{ty}`"),
        Guess::Variable(ty) => format!("`{name}` is each thread's own `{ty}`, starting at 0"),
        Guess::Constant(u32::MAX) => format!("`{name}` names every lane"),
        Guess::Constant(value) => format!("`{name}` is {value}"),
        Guess::Condition => format!("`{name}` holds in the even threads"),
        Guess::Shared => format!("`{name}` is one `int` for all threads"),
        Guess::Records(_) => format!("`{name}` is a buffer of structs of `float`s"),
        Guess::Declared(_) => format!("`{name}` is a parameter"),
        Guess::Work => format!("`{name}()` stands for some work"),
    }
}

fn kernel_around(body: &[Token], guesses: &[(Name, Guess)], dialect: Dialect) -> Vec<Token> {
    let (marker, global, index, lane) = match dialect {
        Dialect::OpenCl => (
            "kernel",
            "global",
            "get_global_id(0)",
            "get_sub_group_local_id()",
        ),
        Dialect::Cuda => (
            "__global__",
            "",
            "blockIdx.x * blockDim.x + threadIdx.x",
            "threadIdx.x % warpSize",
        ),
    };
    let (mut parameters, mut locals, mut types) = (Vec::new(), String::new(), String::new());
    let mut body = body.to_vec();
    for (name, guess) in guesses {
        match guess {
            Guess::ThreadIndex => locals += &format!("int {name} = {index};"),
            Guess::Lane => locals += &format!("int {name} = {lane};"),
            Guess::Variable(ty) => locals += &format!("{ty} {name} = 0;"),
            Guess::Number(ty) => parameters.push(format!("{ty} {name}")),
            Guess::Buffer(element, subscripts) => parameters.push(format!(
                "{global} {element} (*{name}){}",
                "[64]".repeat(subscripts.saturating_sub(1))
            )),
            Guess::Constant(value) => {
                locals += &format!(
                    "const {} {name} = {value};",
                    if *value == u32::MAX { "uint" } else { "int" }
                )
            }
            Guess::Condition => locals += &format!("bool {name} = ({index}) % 2 == 0;"),
            Guess::Shared => {
                parameters.push(format!("{global} int* {name}"));
                let spelt = |token: Token| {
                    if token.is(name) {
                        synthesize(&format!("(*{name})"), token.span)
                    } else {
                        vec![token]
                    }
                };
                body = body.into_iter().flat_map(spelt).collect();
            }
            Guess::Records(fields) => {
                types += &format!("struct {name}_element {{ float {}; }};", fields.join(", "));
                parameters.push(format!("{global} struct {name}_element* {name}"));
            }
            Guess::Declared(text) => parameters.push(text.clone()),
            Guess::Work => body
                .iter_mut()
                .filter(|token| token.is(name))
                .for_each(|token| token.text = WORK.into()),
        }
    }
    let outside = Span {
        file: super::unit::LIBRARY_FILE,
        start: 0,
        end: 0,
    };
    let head = format!(
        "{types} {marker} void {KERNEL}({}) {{ {locals} {{",
        parameters.join(", ")
    );
    let end = body.last().map_or(outside, |last| last.span);
    [synthesize(&head, outside), body, synthesize("}}", end)].concat()
}

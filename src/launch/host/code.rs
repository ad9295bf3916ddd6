//! Searches the host code before a launch for declarations, assignments and allocations.
//!
//! A position is an index into the tokens. Each search takes an `end`, and looks only at what stands before it.

use crate::arch::Dim;
use crate::lang::token::{Token, closing};
use crate::launch::notation::split_dim;
use crate::source::Span;

/// The words that are taken for the type of a variable that they stand before.
const TYPE_WORDS: [&str; 7] = [
    "int", "unsigned", "long", "size_t", "float", "double", "uint",
];
const ALLOCATORS: [&str; 2] = ["cudaMalloc", "cudaMallocManaged"];

/// The tokens that are in scope at a launch: those at file scope, and those of its own function.
pub struct HostCode {
    tokens: Vec<Token>,
    /// Where the body of the launch's function starts.
    body_start: usize,
}

/// An expression in the host code.
#[derive(Clone, Copy)]
pub struct HostExpression<'a> {
    pub tokens: &'a [Token],
    /// Its variables have the values that they were given before this position.
    pub position: usize,
}

/// The `cudaMalloc` of a pointer that the host passes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostAllocation {
    pub bytes: u64,
    /// Of the expression for the bytes.
    pub span: Span,
    pub contents: HostContents,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostContents {
    /// Nothing touches it between its allocation and the launch.
    Undefined,
    /// Only a `cudaMemset` to 0 does.
    Zeros,
    Unknown,
}

impl HostCode {
    /// Keeps all of `before_launch` but the functions that end in it.
    pub fn new(before_launch: &[Token]) -> HostCode {
        let mut tokens: Vec<Token> = Vec::new();
        let mut is_at_file_scope = true;
        let mut body_start = 0;
        let mut at = 0;
        while let Some(token) = before_launch.get(at) {
            let follows_parameters = tokens.last().is_some_and(|last| last.is(")"));
            if is_at_file_scope && follows_parameters && token.is("{") {
                if let Some(body_end) = closing(before_launch, at) {
                    drop_unfinished_declaration(&mut tokens);
                    at = body_end + 1;
                    continue;
                }
                // A body that is still open is the one that holds the launch.
                is_at_file_scope = false;
                body_start = tokens.len();
            }
            tokens.push(token.clone());
            at += 1;
        }
        HostCode { tokens, body_start }
    }

    /// An expression that stands in the launch itself, after all of this code.
    pub fn at_launch<'a>(&self, tokens: &'a [Token]) -> HostExpression<'a> {
        HostExpression {
            tokens,
            position: self.tokens.len(),
        }
    }

    /// Whether `name` is changed as in `name++` or `name *= 2`, after it was last assigned.
    pub fn is_updated(&self, name: &str, end: usize) -> bool {
        const UPDATES: [&str; 8] = ["++", "--", "+=", "-=", "*=", "/=", "<<=", ">>="];
        let mut since = self
            .mentions(name, end)
            .take_while(|&at| !self.is_followed_by(at, &["="]));
        since.any(|at| {
            // The step of a `for` comes after the lap that holds the launch.
            let is_step = self
                .statement_before(at)
                .iter()
                .map(Token::nesting)
                .sum::<i32>()
                == 0
                && self.tokens[at..]
                    .get(expression_length(&self.tokens[at..]))
                    .is_some_and(|end| end.is(")"));
            !is_step
                && (UPDATES.contains(&self.text(at + 1))
                    || UPDATES[..2].contains(&self.text_before(at)))
        })
    }

    /// Whether the statement at this position is all that an `if` or an `else` does.
    pub fn is_conditional(&self, at: usize) -> bool {
        let is_alone_in_braces = self.text_before(at) == "{"
            && self.text(at + expression_length(&self.tokens[at..]) + 1) == "}";
        matches!(
            self.text_before(at - usize::from(is_alone_in_braces)),
            ")" | "else"
        )
    }

    /// The right side of each `name = value`, latest first.
    pub fn assignments(&self, name: &str, end: usize) -> Vec<HostExpression<'_>> {
        self.mentions(name, end)
            .filter(|&at| self.is_followed_by(at, &["="]))
            .map(|at| self.expression(at, at + 2))
            .collect()
    }

    /// The last word of the type that `name` is declared with, if it is a plain number's.
    pub fn declared_type(&self, name: &str, end: usize) -> Option<&str> {
        self.mentions(name, end)
            .map(|at| self.text_before(at))
            .find(|word| TYPE_WORDS.contains(word))
    }

    /// The position of `name` in its declaration as a `dim3`.
    pub fn dim3_declaration(&self, name: &str, end: usize) -> Option<usize> {
        self.mentions(name, end).find(|&at| self.declares_dim3(at))
    }

    /// What gives `name.axis` its value, for a `dim3` that is declared at `declaration`: the latest assignment to that
    /// member, or else the declaration.
    pub fn dim3_member(
        &self,
        declaration: usize,
        axis: &str,
        end: usize,
    ) -> Option<Dim3Member<'_>> {
        let name = self.text(declaration);
        let assignment = self
            .mentions(name, end)
            .find(|&at| at > declaration && self.is_followed_by(at, &[".", axis, "="]));
        if let Some(at) = assignment {
            return Some(Dim3Member::Given(self.expression(at, at + 4)));
        }

        let has_equals = self.is_followed_by(declaration, &["="]);
        let initializer = self.expression(declaration, declaration + 1 + usize::from(has_equals));
        let index = Dim::AXES.iter().position(|each| *each == axis)?;
        match split_dim(initializer.tokens).get(index) {
            Some(tokens) => Some(Dim3Member::Given(HostExpression {
                tokens,
                position: declaration,
            })),
            None => Some(Dim3Member::LeftOut),
        }
    }

    /// The `bytes` of the latest `cudaMalloc(&name, bytes)`, and what the memory holds at the launch.
    pub fn allocation(&self, name: &str) -> Option<(HostExpression<'_>, HostContents)> {
        let mentions: Vec<usize> = self.mentions(name, self.tokens.len()).collect();
        let allocation = mentions.iter().position(|&at| self.allocates(at))?;
        let (since, before) = mentions.split_at(allocation);
        if since
            .iter()
            .any(|&at| self.is_followed_by(at, &["="]) || self.is_followed_by(at, &["+="]))
        {
            return None;
        }
        let at = before[0];
        // Any function that the host calls could fill a buffer that is known outside this one.
        let is_local = before.iter().all(|&at| at > self.body_start) && before.len() > 1;
        let contents = match *since {
            [] if is_local => HostContents::Undefined,
            [only] if is_local && self.clears(only) => HostContents::Zeros,
            _ => HostContents::Unknown,
        };
        Some((self.expression(at, at + 2), contents))
    }

    /// Whether the name at this position stands as in `cudaMemset(name, 0, bytes)`.
    fn clears(&self, at: usize) -> bool {
        at >= 2 && self.text(at - 2) == "cudaMemset" && self.is_followed_by(at, &[",", "0", ","])
    }

    /// Whether the name at this position stands as in `dim3 name`, `dim3 other(4), name` or `auto name = dim3`.
    fn declares_dim3(&self, at: usize) -> bool {
        if self.text_before(at) == "dim3" || self.is_followed_by(at, &["=", "dim3"]) {
            return true;
        }
        if self.text_before(at) != "," {
            return false;
        }
        let statement = self.statement_before(at);
        let is_outside_brackets = statement.iter().map(Token::nesting).sum::<i32>() == 0;
        is_outside_brackets && statement.iter().any(|token| token.is("dim3"))
    }

    /// Whether the name at this position stands as in `cudaMalloc((void**)&name, bytes)`.
    fn allocates(&self, at: usize) -> bool {
        let is_allocator = |token: &Token| ALLOCATORS.contains(&token.text.as_str());
        self.text_before(at) == "&"
            && self.is_followed_by(at, &[","])
            && self.statement_before(at).iter().any(is_allocator)
    }

    /// The positions of the variable `name`, latest first. A struct's member of the same name does not count.
    fn mentions(&self, name: &str, end: usize) -> impl Iterator<Item = usize> {
        (0..end)
            .rev()
            .filter(move |&at| self.tokens[at].is(name))
            .filter(|&at| !matches!(self.text_before(at), "." | "->"))
    }

    /// The expression that starts at `start`, in the statement at `position`.
    fn expression(&self, position: usize, start: usize) -> HostExpression<'_> {
        let rest = self.tokens.get(start..).unwrap_or_default();
        HostExpression {
            tokens: &rest[..expression_length(rest)],
            position,
        }
    }

    /// The tokens from the start of a statement up to this position in it.
    fn statement_before(&self, at: usize) -> &[Token] {
        let before = &self.tokens[..at];
        let boundary = before
            .iter()
            .rposition(|token| token.is(";") || token.is("{"));
        &before[boundary.map_or(0, |boundary| boundary + 1)..]
    }

    fn is_followed_by(&self, at: usize, texts: &[&str]) -> bool {
        let mut expected = texts.iter().zip(at + 1..);
        expected.all(|(text, position)| self.text(position) == *text)
    }

    fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    fn text_before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |before| self.text(before))
    }
}

/// Where one axis of a `dim3` gets its size.
pub enum Dim3Member<'a> {
    Given(HostExpression<'a>),
    /// The declaration stops before this axis, which makes its size 1.
    LeftOut,
}

/// Drops all after the last `;`, which is the head of a function whose body is being skipped.
fn drop_unfinished_declaration(tokens: &mut Vec<Token>) {
    let last_semicolon = tokens.iter().rposition(|token| token.is(";"));
    tokens.truncate(last_semicolon.map_or(0, |at| at + 1));
}

/// An expression ends at a comma, a semicolon, or a bracket that it did not open.
fn expression_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        let is_separator = token.is(",") || token.is(";");
        if depth < 0 || (depth == 0 && is_separator) {
            return at;
        }
    }
    tokens.len()
}

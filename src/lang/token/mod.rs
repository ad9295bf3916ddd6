//! Preprocessing tokens, and what can be told from a run of them without parsing it.

mod lexer;
mod stray;

use smol_str::SmolStr;

use super::cause::ErrorCause;
use crate::source::{Diagnostic, Span};

pub use lexer::Kind;
pub(super) use lexer::Lexemes;
pub(super) use stray::StrayToken;

/// An identifier, or the text of any other token. It is cheap to clone.
pub type Name = SmolStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    pub text: Name,
    /// Where the user wrote it: for a token from a macro's body, the macro's use.
    pub span: Span,
    pub after_space: bool,
    pub starts_line: bool,
    /// A macro's name that is met inside that macro's own expansion is "painted blue", and never expands again.
    pub painted: bool,
}

impl Token {
    pub fn new(kind: Kind, text: impl Into<Name>, span: Span) -> Self {
        Token {
            kind,
            text: text.into(),
            span,
            after_space: true,
            starts_line: false,
            painted: false,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_str())
    }

    /// Whether it is an identifier or a keyword.
    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    /// +1 for an opening bracket of any shape, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.text.as_str() {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }

    /// Says what a stray token is, and what was probably meant.
    pub fn stray_error(&self) -> Diagnostic {
        StrayToken::classify(&self.text)
            .at(self.span)
            .to_diagnostic()
    }
}

/// The tokens of `text`, which starts at byte `offset` of `file`.
pub fn lex(text: &str, file: u32, offset: u32) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut after_space = false;
    let mut starts_line = true;
    for (kind, bytes) in Lexemes::new(text) {
        if matches!(kind, Kind::Space | Kind::Newline) {
            after_space = true;
            starts_line |= kind == Kind::Newline;
            continue;
        }
        let span = Span {
            file,
            start: offset + bytes.start as u32,
            end: offset + bytes.end as u32,
        };
        tokens.push(Token {
            after_space,
            starts_line,
            ..Token::new(kind, &text[bytes], span)
        });
        after_space = false;
        starts_line = false;
    }
    tokens
}

/// The tokens of `text`, all said to come from `span`.
pub fn synthesize(text: &str, span: Span) -> Vec<Token> {
    let mut tokens = lex(text, 0, 0);
    for token in &mut tokens {
        token.span = span;
        token.starts_line = false;
    }
    tokens
}

/// The text of `tokens` on one line, with a space wherever the source had some.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && token.after_space {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

pub fn span_of(tokens: &[Token]) -> Option<Span> {
    Some(tokens.first()?.span.to(tokens.last()?.span))
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    // A block must keep its end even if a statement inside it lacks a parenthesis.
    let counts_only_braces = tokens.get(open)?.is("{");
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        if !counts_only_braces || token.is("{") || token.is("}") {
            depth += token.nesting();
        }
        if depth <= 0 {
            return Some(index);
        }
    }
    None
}

/// Splits at the commas that are outside every bracket.
pub fn split_commas(tokens: &[Token]) -> Vec<&[Token]> {
    if tokens.is_empty() {
        return Vec::new();
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        if depth == 0 && token.is(",") {
            pieces.push(&tokens[start..index]);
            start = index + 1;
        }
    }
    pieces.push(&tokens[start..]);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_knows_its_place_and_what_precedes_it() {
        let tokens = lex("a+ b\n c", 3, 10);
        let starts: Vec<u32> = tokens.iter().map(|token| token.span.start).collect();
        assert_eq!(starts, [10, 11, 13, 16]);
        let lines: Vec<bool> = tokens.iter().map(|token| token.starts_line).collect();
        assert_eq!(lines, [true, false, false, true]);
        assert_eq!(spell(&tokens), "a+ b c");
    }

    #[test]
    fn a_block_ends_at_its_brace_whatever_it_holds() {
        assert_eq!(closing(&lex("{ f( ; } )", 0, 0), 0), Some(4));
        assert_eq!(closing(&lex("( [ ] ) )", 0, 0), 0), Some(3));
        assert_eq!(closing(&lex("( ( )", 0, 0), 0), None);
    }

    #[test]
    fn commas_inside_brackets_do_not_split() {
        let tokens = lex("a, f(b, c), {d, e},", 0, 0);
        let pieces: Vec<String> = split_commas(&tokens).into_iter().map(spell).collect();
        assert_eq!(pieces, ["a", "f(b, c)", "{d, e}", ""]);
        assert!(split_commas(&[]).is_empty());
    }
}

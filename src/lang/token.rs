//! Splits text into preprocessing tokens.

use logos::{Lexer, Logos};
use smol_str::SmolStr;

use crate::source::{Diagnostic, Span};

pub type Name = SmolStr;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    // Pasting from a web page brings non-breaking and zero-width spaces.
    #[regex(
        r"[ \t\x0B\x0C\u{A0}\u{2000}-\u{200D}\u{202F}\u{2060}\u{3000}\u{FEFF}]+|\\[ \t\u{A0}]*\n"
    )]
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Space,
    #[token("\n")]
    Newline,
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Word,
    #[regex(r"\.?[0-9]([A-Za-z0-9_.]|[eEpP][+-]|'[0-9A-Fa-f])*")]
    Number,
    #[regex(r#""([^"\\\n]|\\(.|\n))*""#)]
    #[token("R\"", raw_string)]
    String,
    #[regex(r"'([^'\\\n]|\\.)+'")]
    Character,
    #[regex(r"<<<|>>>|<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||::|##|[-+*/%&|^<>=!]=")]
    #[regex(r"[-+*/%&|^~!<>=?:;,.#()\[\]{}]")]
    Punctuation,
    /// Not part of the language: an error only if the parser comes to it.
    Stray,
    End,
}

fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    let end = rest
        .match_indices('\n')
        .map(|(at, _)| at)
        .find(|&at| !rest[..at].ends_with('\\'));
    lexer.bump(end.unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<Kind>) -> bool {
    skip_past(lexer, "*/")
}

fn raw_string(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let Some(open) = rest.bytes().take(17).position(|byte| byte == b'(') else {
        return false;
    };
    skip_past(lexer, &format!("){}\"", &rest[..open]))
}

fn skip_past(lexer: &mut Lexer<Kind>, close: &str) -> bool {
    let end = lexer.remainder().find(close);
    lexer.bump(end.map_or(lexer.remainder().len(), |at| at + close.len()));
    end.is_some()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    pub text: Name,
    /// Where the user wrote it: for a token from a macro's body, the macro's use.
    pub span: Span,
    pub after_space: bool,
    pub starts_line: bool,
    /// Met inside its own macro, so it never expands again.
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
        let first = self.text.chars().next().unwrap_or(' ');
        let retype = |what: &str, plain: &str| {
            Diagnostic::at(self.span, format!("`{first}` is {what}, which is not C")).help(format!(
                "word processors and web pages put these in; type a plain `{plain}`"
            ))
        };
        match first {
            '“' | '”' | '„' => retype("a curly quote", "\""),
            '‘' | '’' => retype("a curly quote", "'"),
            '–' | '—' | '−' | '‐' | '‑' => retype("a typographic dash", "-"),
            '×' | '∗' => retype("a multiplication sign", "*"),
            '/' => {
                Diagnostic::at(self.span, "this comment is never closed").help("end it with `*/`")
            }
            '"' | '\'' | 'R' => Diagnostic::at(self.span, "this quote is never closed")
                .help("close it on this line"),
            _ => Diagnostic::at(
                self.span,
                format!("`{first}` (U+{:04X}) is not part of C", first as u32),
            )
            .help("remove it, or move it into a comment"),
        }
    }
}

/// The tokens of `text`, which starts at byte `offset` of `file`.
pub fn lex(text: &str, file: u32, offset: u32) -> Vec<Token> {
    let mut tokens = Vec::new();
    let (mut after_space, mut starts_line) = (false, true);
    let mut base = 0;
    let mut lexer = Kind::lexer(text);
    while let Some(kind) = lexer.next() {
        let (start, mut end) = (base + lexer.span().start, base + lexer.span().end);
        if kind.is_err() && !text[start..].starts_with("/*") && !text[start..].starts_with("R\"") {
            // An apostrophe in prose must not swallow the rest of its line.
            end = start + text[start..].chars().next().map_or(1, char::len_utf8);
            (base, lexer) = (end, Kind::lexer(&text[end..]));
        }
        match kind.unwrap_or(Kind::Stray) {
            Kind::Space => after_space = true,
            Kind::Newline => (after_space, starts_line) = (true, true),
            kind => {
                let span = Span {
                    file,
                    start: offset + start as u32,
                    end: offset + end as u32,
                };
                tokens.push(Token {
                    after_space,
                    starts_line,
                    ..Token::new(kind, &text[start..end], span)
                });
                (after_space, starts_line) = (false, false);
            }
        }
    }
    tokens
}

/// The tokens of `text`, all said to come from `span`.
pub fn synthesize(text: &str, span: Span) -> Vec<Token> {
    lex(text, 0, 0)
        .into_iter()
        .map(|token| Token {
            span,
            starts_line: false,
            ..token
        })
        .collect()
}

pub fn spell(tokens: &[Token]) -> String {
    let spaced = |(i, token): (usize, &Token)| {
        format!(
            "{}{}",
            if i > 0 && token.after_space { " " } else { "" },
            token.text
        )
    };
    tokens.iter().enumerate().map(spaced).collect()
}

pub fn span_of(tokens: &[Token]) -> Option<Span> {
    Some(tokens.first()?.span.to(tokens.last()?.span))
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    let only_braces = tokens.get(open)?.is("{");
    let closes = |token: &Token| {
        if !only_braces || token.is("{") || token.is("}") {
            depth += token.nesting();
        }
        depth <= 0
    };
    tokens[open..]
        .iter()
        .position(closes)
        .map(|length| open + length)
}

/// Splits at the commas that are outside every bracket.
pub fn split_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let separates = |token: &Token| {
        depth += token.nesting();
        depth == 0 && token.is(",")
    };
    if tokens.is_empty() {
        Vec::new()
    } else {
        tokens.split(separates).collect()
    }
}

//! The lexical grammar: cuts text into lexemes, white space and comments included.

use std::ops::Range;

use logos::{Lexer, Logos};

/// C++ allows this many characters between a raw string's quote and its parenthesis.
const MAX_RAW_DELIMITER: usize = 16;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Blanks, a comment, or a backslash that joins two lines.
    // Pasting from a web page brings non-breaking and zero-width spaces.
    #[regex(r"[ \t\x0B\x0C\u{A0}\u{2000}-\u{200D}\u{202F}\u{2060}\u{3000}\u{FEFF}]+")]
    #[regex(r"\\[ \t\u{A0}]*\n")]
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Space,
    #[token("\n")]
    Newline,
    /// An identifier or a keyword.
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Word,
    /// What C calls a preprocessing number, which need not be a valid one.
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
    /// Not part of the language. It is an error only if the parser comes to it.
    Stray,
    /// Marks the end of some tokens. The lexer never makes it.
    End,
}

/// A `//` comment ends at the first line break that has no backslash before it.
fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    let mut breaks = rest.match_indices('\n').map(|(at, _)| at);
    let end = breaks.find(|&at| !rest[..at].ends_with('\\'));
    lexer.bump(end.unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<Kind>) -> bool {
    skip_past(lexer, "*/")
}

/// raw-string = 'R"' delimiter "(" character* ")" delimiter '"'
fn raw_string(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let mut head = rest.bytes().take(MAX_RAW_DELIMITER + 1);
    let Some(open) = head.position(|byte| byte == b'(') else {
        return false;
    };
    let delimiter = &rest[..open];
    skip_past(lexer, &format!("){delimiter}\""))
}

/// Takes all up to and including `close`. If there is none, it takes the whole rest and gives false.
fn skip_past(lexer: &mut Lexer<Kind>, close: &str) -> bool {
    let rest = lexer.remainder();
    let found = rest.find(close);
    lexer.bump(found.map_or(rest.len(), |at| at + close.len()));
    found.is_some()
}

/// The kind and the bytes of each lexeme of a text.
pub struct Lexemes<'a> {
    lexer: Lexer<'a, Kind>,
}

impl<'a> Lexemes<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexemes {
            lexer: Kind::lexer(text),
        }
    }

    /// Cuts a lexeme that failed down to its first character, and goes on from there.
    ///
    /// Otherwise an apostrophe in prose would swallow the rest of its line.
    fn keep_first_character(&mut self, start: usize) -> Range<usize> {
        let text = self.lexer.source();
        let end = start + text[start..].chars().next().map_or(1, char::len_utf8);
        self.lexer = Kind::lexer(text);
        self.lexer.bump(end);
        start..end
    }
}

impl Iterator for Lexemes<'_> {
    type Item = (Kind, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let kind = self.lexer.next()?;
        let bytes = self.lexer.span();
        if let Ok(kind) = kind {
            return Some((kind, bytes));
        }
        // A comment or raw string that is never closed stays one lexeme.
        let rest = &self.lexer.source()[bytes.start..];
        if rest.starts_with("/*") || rest.starts_with("R\"") {
            return Some((Kind::Stray, bytes));
        }
        Some((Kind::Stray, self.keep_first_character(bytes.start)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;

    fn lexemes(text: &str) -> Vec<(Kind, &str)> {
        Lexemes::new(text)
            .filter(|(kind, _)| *kind != Space)
            .map(|(kind, bytes)| (kind, &text[bytes]))
            .collect()
    }

    #[test]
    fn the_longest_punctuator_wins() {
        let expected = ["<<<", ">>=", "++", "+", "...", "::"].map(|text| (Punctuation, text));
        assert_eq!(lexemes("<<<>>=+++...::"), expected);
    }

    #[test]
    fn a_number_takes_its_exponent_and_separators() {
        let expected = ["1e-3f", ".5", "0x1p+2", "1'000u"].map(|text| (Number, text));
        assert_eq!(lexemes("1e-3f .5 0x1p+2 1'000u"), expected);
    }

    #[test]
    fn a_backslash_joins_lines_even_in_a_comment() {
        assert_eq!(lexemes("a \\ \nb"), [(Word, "a"), (Word, "b")]);
        assert_eq!(lexemes("// a\\\nb\nc"), [(Newline, "\n"), (Word, "c")]);
    }

    #[test]
    fn strings_hide_what_they_hold() {
        let escaped = r#""// \" ""#;
        assert_eq!(lexemes(escaped), [(String, escaped)]);
        let raw = "R\"x( )\" \n )x\"";
        assert_eq!(lexemes(raw), [(String, raw)]);
    }

    #[test]
    fn a_stray_character_takes_nothing_with_it() {
        let expected = [(Word, "it"), (Stray, "'"), (Word, "s"), (Stray, "“")];
        assert_eq!(lexemes("it's\u{A0}“"), expected);
    }

    #[test]
    fn an_unclosed_comment_is_one_stray_lexeme() {
        assert_eq!(lexemes("a /* b\nc"), [(Word, "a"), (Stray, "/* b\nc")]);
    }
}

//! Colours source code, a line at a time.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::lang::token::{Kind, lex};
use crate::source::printable;
use crate::tui::text::Spans;
use crate::tui::theme;

const KEYWORDS: &str = "if else for while do switch case default break continue return kernel \
                        __kernel __global__ __device__ global __global local __local __shared__ \
                        constant __constant const volatile extern template struct void bool char \
                        short int long unsigned uint ulong float double size_t auto";
/// More of a line than this is never on the screen.
const MOST_CHARACTERS: usize = 400;

/// Is given a file's lines in order, since a comment may run on from one to the next.
#[derive(Default)]
pub struct Highlighter {
    is_in_comment: bool,
}

impl Highlighter {
    pub fn highlight(&mut self, line: &str) -> Spans {
        let line: String = printable(line.trim_end())
            .chars()
            .take(MOST_CHARACTERS)
            .collect();
        let (comment, code) = line.split_at(self.rest_of_comment(&line));
        let mut spans = vec![Span::styled(comment.to_string(), theme::DIM)];
        let mut done = 0;
        for token in lex(code, 0, 0) {
            let start = token.span.start as usize;
            let end = token.span.end as usize;
            let (Some(gap), Some(word)) = (code.get(done..start), code.get(start..end)) else {
                break;
            };
            // The lexer skips whole comments, so one that comes as a token is not closed on this line.
            self.is_in_comment |= word.starts_with("/*");
            spans.push(Span::styled(gap.to_string(), theme::DIM));
            spans.push(Span::styled(word.to_string(), self.style(token.kind, word)));
            done = end;
        }
        spans.push(Span::styled(code[done..].to_string(), theme::DIM));
        spans
    }

    /// How many bytes of `line` belong to a comment that an earlier line opened.
    fn rest_of_comment(&mut self, line: &str) -> usize {
        if !self.is_in_comment {
            return 0;
        }
        let Some(closing) = line.find("*/") else {
            return line.len();
        };
        self.is_in_comment = false;
        closing + "*/".len()
    }

    fn style(&self, kind: Kind, word: &str) -> Style {
        if self.is_in_comment {
            return theme::DIM;
        }
        match kind {
            Kind::Word if KEYWORDS.split_whitespace().any(|each| each == word) => theme::KEYWORD,
            Kind::Number | Kind::String | Kind::Character => theme::CODE,
            _ => theme::PLAIN,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_runs_on_to_the_next_line() {
        let mut highlighter = Highlighter::default();
        highlighter.highlight("x = 1; /* not an");
        let spans = highlighter.highlight("int */ int y;");
        assert_eq!(spans[0], Span::styled("int */", theme::DIM));
        assert_eq!(spans[2], Span::styled("int", theme::KEYWORD));
    }
}

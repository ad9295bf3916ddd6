//! Wraps styled text. `textwrap` chooses the breaks in the plain text, and the styles are laid back over its lines.

use std::ops::Range;

use ratatui::text::{Line, Span};
use textwrap::WordSeparator;
use textwrap::core::Fragment;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::UnicodeWidthStr;

use super::spans::{Lines, Spans, blank, prefix_within};

/// Code that has no spaces reads best when it is broken after one of these.
const CODE_BREAKS: [char; 3] = ['(', '[', ','];

/// Breaks at spaces, and inside a word only if it is longer than a line.
pub fn wrap(spans: Spans, columns: usize) -> Lines {
    wrap_hanging(spans, columns, 0)
}

/// Like [`wrap`], with every line but the first indented.
pub fn wrap_hanging(spans: Spans, columns: usize, indent: usize) -> Lines {
    let text: String = spans.iter().map(|span| span.content.as_ref()).collect();
    let later_columns = columns.saturating_sub(indent);
    let fragments = fragments(&text, columns, later_columns);
    let mut lines = Vec::new();
    for on_line in wrap_first_fit(&fragments, &[columns as f64, later_columns as f64]) {
        let (Some(first), Some(last)) = (on_line.first(), on_line.last()) else {
            continue;
        };
        let margin = if lines.is_empty() { 0 } else { indent };
        let mut line = Line::from(blank(margin));
        line.extend(slice(&spans, first.bytes.start..last.bytes.end));
        lines.push(line);
    }
    lines
}

/// A word, or a line's worth of a word that is too long.
#[derive(Debug)]
struct Unbreakable {
    /// Where it lies in the text.
    bytes: Range<usize>,
    width: usize,
    spaces_after: usize,
    starts_line: bool,
}

impl Fragment for Unbreakable {
    fn width(&self) -> f64 {
        self.width as f64
    }

    fn whitespace_width(&self) -> f64 {
        self.spaces_after as f64
    }

    /// No line has room for an endless penalty, so `textwrap` breaks before the fragment.
    fn penalty_width(&self) -> f64 {
        if self.starts_line { f64::INFINITY } else { 0.0 }
    }
}

fn fragments(text: &str, first_columns: usize, later_columns: usize) -> Vec<Unbreakable> {
    let mut fragments: Vec<Unbreakable> = Vec::new();
    // Indentation counts as part of the first word, so that it is never left on a line by itself.
    let unindented = text.trim_start_matches(' ');
    let mut word_start = text.len() - unindented.len();
    let mut start = 0;
    for word in WordSeparator::AsciiSpace.find_words(unindented) {
        let end = word_start + word.word.len();
        let mut is_split = false;
        while start < end {
            let columns = if fragments.is_empty() {
                first_columns
            } else {
                later_columns
            };
            let piece = first_piece(&text[start..end], columns);
            let piece_end = start + piece.len();
            is_split |= piece_end < end;
            fragments.push(Unbreakable {
                bytes: start..piece_end,
                width: piece.width(),
                spaces_after: word.whitespace.len(),
                starts_line: is_split,
            });
            start = end - text[piece_end..end].trim_start_matches(' ').len();
        }
        word_start = end + word.whitespace.len();
        start = word_start;
    }
    fragments
}

/// As much of `word` as belongs on one line: all of it if it fits, and never less than one character.
fn first_piece(word: &str, columns: usize) -> &str {
    let fitting = prefix_within(word, columns);
    if fitting == word {
        return word;
    }
    if let Some(at) = fitting.rfind(CODE_BREAKS) {
        return &word[..=at];
    }
    let first_character = word.chars().next().map_or(0, char::len_utf8);
    &word[..fitting.len().max(first_character)]
}

/// The styled text that lies at `bytes` of the spans' joined text.
fn slice(spans: &[Span], bytes: Range<usize>) -> Spans {
    let mut sliced = Vec::new();
    let mut span_start = 0;
    for span in spans {
        let span_end = span_start + span.content.len();
        let start = bytes.start.max(span_start);
        let end = bytes.end.min(span_end);
        if start < end {
            let text = &span.content[start - span_start..end - span_start];
            sliced.push(Span::styled(text.to_string(), span.style));
        }
        span_start = span_end;
    }
    sliced
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::theme;

    fn wrapped(text: &'static str, columns: usize, indent: usize) -> Vec<String> {
        let lines = wrap_hanging(vec![Span::raw(text)], columns, indent);
        lines.iter().map(Line::to_string).collect()
    }

    #[test]
    fn later_lines_hang_and_the_first_keeps_its_indentation() {
        assert_eq!(wrapped(" one two three", 8, 2), [" one two", "  three"]);
    }

    #[test]
    fn a_long_word_starts_a_line_and_breaks_after_punctuation() {
        let lines = wrapped("x = f(alpha,beta) + 1", 10, 0);
        assert_eq!(lines, ["x =", "f(alpha,", "beta) + 1"]);
    }

    #[test]
    fn wide_characters_count_two_columns() {
        assert_eq!(wrapped("线程束", 5, 0), ["线程", "束"]);
    }

    #[test]
    fn a_style_carries_over_a_break() {
        let spans = vec![Span::raw("a "), Span::styled("bold words", theme::BOLD)];
        let lines = wrap(spans, 6);
        assert_eq!(lines[0].to_string(), "a bold");
        assert_eq!(lines[1].spans[1], Span::styled("words", theme::BOLD));
    }
}

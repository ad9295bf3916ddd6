//! Source files, positions in them, and the errors that point at them.

mod decode;
mod diagnostic;
#[cfg(test)]
pub mod mutants;
mod save;
mod text;

use std::sync::Arc;

pub use decode::{
    MAX_FILE_BYTES, decode, is_inside, read_decoded, read_limited, read_text, with_plain_line_ends,
};
pub use diagnostic::{Diagnostic, Error, Result, render};
pub use save::{make_folder, write_whole, write_with};
pub use text::{closest, count, grouped, line_list, list, printable, printable_lines};

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both. A span cannot cross files, so if `other` is elsewhere this is `self`.
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span {
            file: self.file,
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }
}

#[derive(Debug)]
pub struct File {
    pub name: String,
    pub text: String,
    /// It was written by warpscope, so it is never shown as the user's code.
    pub built_in: bool,
    /// The offset in `text` of each line's first byte.
    line_starts: Vec<u32>,
}

/// Every text that one compilation read. File 0 is the user's own.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<File>>,
}

impl Sources {
    /// Adds a file, and gives the index by which spans refer to it.
    pub fn add(&mut self, name: &str, text: String, built_in: bool) -> u32 {
        let mut line_starts = vec![0];
        for (offset, _) in text.match_indices('\n') {
            line_starts.push(offset as u32 + 1);
        }
        let index = self.files.len() as u32;
        self.files.push(Arc::new(File {
            name: name.into(),
            text,
            built_in,
            line_starts,
        }));
        index
    }

    pub fn file(&self, index: u32) -> &Arc<File> {
        &self.files[index as usize]
    }

    /// The text of `span`, or nothing if the span lies outside its file or cuts a character.
    pub fn text(&self, span: Span) -> &str {
        let bytes = span.start as usize..span.end as usize;
        self.file(span.file).text.get(bytes).unwrap_or("")
    }

    /// The text of `span` on one line, for quoting in a sentence.
    pub fn quote(&self, span: Span) -> String {
        let words: Vec<&str> = self.text(span).split_whitespace().collect();
        words.join(" ")
    }

    /// The line on which `span` starts, from 1.
    pub fn line(&self, span: Span) -> u32 {
        let line_starts = &self.file(span.file).line_starts;
        line_starts.partition_point(|&start| start <= span.start) as u32
    }

    /// The byte of its line at which `span` starts, from 0.
    pub fn column(&self, span: Span) -> u32 {
        let line_index = self.line(span) as usize - 1;
        span.start - self.file(span.file).line_starts[line_index]
    }

    pub fn is_built_in(&self, span: Span) -> bool {
        self.file(span.file).built_in
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(file: u32, start: u32, end: u32) -> Span {
        Span { file, start, end }
    }

    #[test]
    fn lines_count_from_one_and_columns_from_zero() {
        let mut sources = Sources::default();
        let file = sources.add("k.cl", "a\n  b +\n c".into(), false);
        let sum = span(file, 4, 10);
        assert_eq!(sources.line(sum), 2);
        assert_eq!(sources.column(sum), 2);
        assert_eq!(sources.quote(sum), "b + c");
        assert_eq!(sources.line(span(file, 1, 2)), 1);
    }

    #[test]
    fn spans_join_only_within_a_file() {
        assert_eq!(span(0, 5, 6).to(span(0, 1, 2)), span(0, 1, 6));
        assert_eq!(span(0, 5, 6).to(span(1, 8, 9)), span(0, 5, 6));
    }
}

//! Source files, positions in them, and the errors that point at them.

mod decode;
mod diagnostic;
mod save;
mod text;

use std::sync::Arc;

pub use decode::{MAX_FILE_BYTES, decode, is_inside, read_decoded, read_limited, read_text};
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
    /// From the start of `self` to the end of `other`, where both are in one file.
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
    /// Written by warpscope, so never shown as the user's code.
    pub built_in: bool,
    line_starts: Vec<u32>,
}

/// Every text that one compilation read. File 0 is the user's own.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<File>>,
}

impl Sources {
    pub fn add(&mut self, name: &str, text: String, built_in: bool) -> u32 {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        self.files.push(Arc::new(File {
            name: name.into(),
            text,
            built_in,
            line_starts,
        }));
        self.files.len() as u32 - 1
    }

    pub fn file(&self, index: u32) -> &Arc<File> {
        &self.files[index as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file)
            .text
            .get(span.start as usize..span.end as usize)
            .unwrap_or("")
    }

    /// The text of `span` on one line, for quoting in a sentence.
    pub fn quote(&self, span: Span) -> String {
        self.text(span)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The line on which `span` starts, from 1.
    pub fn line(&self, span: Span) -> u32 {
        self.file(span.file)
            .line_starts
            .partition_point(|&start| start <= span.start) as u32
    }

    /// The byte of its line at which `span` starts, from 0.
    pub fn column(&self, span: Span) -> u32 {
        span.start - self.file(span.file).line_starts[self.line(span) as usize - 1]
    }

    pub fn is_built_in(&self, span: Span) -> bool {
        self.file(span.file).built_in
    }
}

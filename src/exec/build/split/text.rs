//! The preprocessor's output: the tokens of the user's own files, and the edits that are made to it.

use std::ops::Range;
use std::path::PathBuf;

use crate::lang::token::{Token, closing, lex};

/// A file that the preprocessor read.
pub struct IncludedFile {
    pub path: PathBuf,
    pub is_system: bool,
}

/// A `#define` from a system header, or one that the compiler makes itself.
pub struct MacroDefinition {
    pub name: String,
    pub body: String,
}

pub struct Preprocessed {
    /// Kept as bytes, since a string literal may be in any encoding.
    bytes: Vec<u8>,
    pub files: Vec<IncludedFile>,
    /// Those with no parameters.
    pub system_macros: Vec<MacroDefinition>,
    /// A token's span gives its index in `files`, and its place in `bytes`.
    pub(super) tokens: Vec<Token>,
    lines: Vec<u32>,
    is_removed: Vec<bool>,
    insertions: Vec<(usize, Vec<u8>)>,
}

/// `# 12 "file" 1 3`, which says where the lines after it come from.
struct LineMarker {
    line: u32,
    path: PathBuf,
    enters_system_header: bool,
}

impl Preprocessed {
    pub fn new(mut bytes: Vec<u8>) -> Preprocessed {
        // On Windows the compiler ends each line with one. It has already turned the source's own into line feeds.
        bytes.retain(|&byte| byte != b'\r');
        // One ASCII letter for each other byte keeps the offsets true.
        let ascii: String = bytes
            .iter()
            .map(|&byte| if byte.is_ascii() { byte.into() } else { '_' })
            .collect();
        let mut text = Preprocessed {
            bytes,
            files: Vec::new(),
            system_macros: Vec::new(),
            tokens: Vec::new(),
            lines: Vec::new(),
            is_removed: Vec::new(),
            insertions: Vec::new(),
        };
        let mut open: Option<(LineMarker, usize)> = None;
        let mut offset = 0;
        for line in ascii.split_inclusive('\n') {
            let end = offset + line.len();
            if let Some(marker) = LineMarker::parse(&text.bytes[offset..end])
                && let Some((earlier, start)) = open.replace((marker, end))
            {
                text.read_region(&ascii, start..offset, earlier);
            }
            offset = end;
        }
        if let Some((marker, start)) = open {
            text.read_region(&ascii, start..offset, marker);
        }
        text.is_removed = vec![false; text.tokens.len()];
        text
    }

    /// Reads the text between two line markers.
    fn read_region(&mut self, ascii: &str, region: Range<usize>, marker: LineMarker) {
        let file = self.file_index(&marker);
        if self.files[file].is_system {
            self.read_system_macros(ascii, region);
            return;
        }
        let tokens = lex(&ascii[region.clone()], file as u32, region.start as u32);
        let mut line = marker.line;
        let mut counted_to = region.start;
        for tokens in tokens.chunk_by(|_, next| !next.starts_line) {
            if tokens[0].is("#") {
                self.read_directive(tokens);
                continue;
            }
            for token in tokens {
                let start = token.span.start as usize;
                line += ascii[counted_to..start].matches('\n').count() as u32;
                counted_to = start;
                self.tokens.push(token.clone());
                self.lines.push(line);
            }
        }
    }

    /// Whether a file is the system's is settled when it is first entered. Later markers also carry the flag where a
    /// user's line expands a system macro.
    fn file_index(&mut self, marker: &LineMarker) -> usize {
        if let Some(known) = self.files.iter().rposition(|file| file.path == marker.path) {
            return known;
        }
        let is_compilers_own = marker.path.to_string_lossy().starts_with('<');
        self.files.push(IncludedFile {
            path: marker.path.clone(),
            is_system: marker.enters_system_header || is_compilers_own,
        });
        self.files.len() - 1
    }

    fn read_system_macros(&mut self, ascii: &str, region: Range<usize>) {
        let mut offset = region.start;
        for line in ascii[region].split_inclusive('\n') {
            if let Some(definition) = line.strip_prefix("#define ") {
                let (name, body) = definition.split_once(' ').unwrap_or((definition, ""));
                if !name.contains('(') {
                    self.system_macros.push(MacroDefinition {
                        name: name.trim().into(),
                        body: body.trim().into(),
                    });
                }
                self.blank(offset..offset + line.len());
            } else if let Some(name) = line.strip_prefix("#undef ") {
                self.system_macros.retain(|known| known.name != name.trim());
                self.blank(offset..offset + line.len());
            }
            offset += line.len();
        }
    }

    /// Macros have been expanded already, and only nvcc knows its own pragmas, so those lines go.
    fn read_directive(&mut self, tokens: &[Token]) {
        let word = |index: usize| tokens.get(index).map_or("", |token| token.text.as_str());
        let is_nvcc_pragma = ["unroll", "nounroll", "nv_", "hd_", "diag_"]
            .iter()
            .any(|start| word(1) == "pragma" && word(2).starts_with(start));
        if is_nvcc_pragma || matches!(word(1), "define" | "undef") {
            let last = &tokens[tokens.len() - 1];
            self.blank(tokens[0].span.start as usize..last.span.end as usize);
        }
    }

    fn blank(&mut self, range: Range<usize>) {
        for byte in &mut self.bytes[range] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
    }

    /// The text of a token, or nothing past either end.
    pub(super) fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    pub(super) fn word_before(&self, index: usize) -> &str {
        self.word(index.wrapping_sub(1))
    }

    pub(super) fn is_identifier(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(Token::is_word)
    }

    pub(super) fn is_removed(&self, index: usize) -> bool {
        self.is_removed[index]
    }

    /// The bracket that closes the one at `open`, or the last token if none does.
    pub(super) fn closing(&self, open: usize) -> usize {
        closing(&self.tokens, open).unwrap_or(self.tokens.len() - 1)
    }

    /// The tokens between the bracket at `open` and its partner. There are none if the file ends at the bracket.
    pub(super) fn inside(&self, open: usize) -> Range<usize> {
        let first = open + 1;
        first..self.closing(open).max(first)
    }

    /// The bracket that opens the one at `close`, or the first token if none does.
    pub(super) fn opening(&self, close: usize) -> usize {
        let mut depth = 0;
        for index in (0..=close).rev() {
            depth += self.tokens[index].nesting();
            if depth == 0 {
                return index;
            }
        }
        0
    }

    /// The file and line that a token came from.
    pub(super) fn place(&self, index: usize) -> (PathBuf, u32) {
        let path = &self.files[self.tokens[index].span.file as usize].path;
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.clone());
        (absolute, self.lines[index])
    }

    /// The same as two arguments of a call: `"/path/file.cu", 12`.
    pub(super) fn place_as_arguments(&self, index: usize) -> String {
        let (path, line) = self.place(index);
        let path = string_literal(path.to_string_lossy().as_bytes());
        format!("{path}, {line}")
    }

    /// Some tokens on one line.
    pub(super) fn spell(&self, tokens: Range<usize>) -> String {
        let spell_one = |index: usize| {
            let span = self.tokens[index].span;
            String::from_utf8_lossy(&self.bytes[span.start as usize..span.end as usize])
        };
        tokens.map(spell_one).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn remove(&mut self, tokens: Range<usize>) {
        self.is_removed[tokens].fill(true);
    }

    pub(super) fn insert_before(&mut self, index: usize, text: &str) {
        let offset = self.tokens[index].span.start as usize;
        self.insertions.push((offset, format!("{text} ").into()));
    }

    pub(super) fn insert_after(&mut self, index: usize, text: &str) {
        let offset = self.tokens[index].span.end as usize;
        self.insertions.push((offset, format!(" {text} ").into()));
    }

    pub(super) fn replace(&mut self, index: usize, text: &str) {
        self.remove(index..index + 1);
        self.insert_before(index, text);
    }

    pub(super) fn append(&mut self, text: &str) {
        self.insertions.push((self.bytes.len(), text.into()));
    }

    /// Adds a declaration that all the rest can use. It goes after the first line, which names the file.
    pub(super) fn declare(&mut self, text: &str) {
        let second_line = self.bytes.iter().position(|&byte| byte == b'\n');
        let offset = second_line.map_or(0, |newline| newline + 1);
        self.insertions.push((offset, format!("{text}\n").into()));
    }

    /// Each identifier in the user's host code, with its file and line.
    pub fn identifiers(&self) -> impl Iterator<Item = (&str, (PathBuf, u32))> {
        (0..self.tokens.len())
            .filter(|&index| self.is_identifier(index) && !self.is_removed(index))
            .map(|index| (self.word(index), self.place(index)))
    }

    /// The text with every edit made.
    pub fn edited(&self) -> Vec<u8> {
        let mut kept = self.bytes.clone();
        for (token, _) in self
            .tokens
            .iter()
            .zip(&self.is_removed)
            .filter(|(_, gone)| **gone)
        {
            let bytes = &mut kept[token.span.start as usize..token.span.end as usize];
            for byte in bytes.iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
        }
        let mut insertions: Vec<_> = self.insertions.iter().collect();
        insertions.sort_by_key(|(offset, _)| *offset);
        let mut edited = Vec::with_capacity(kept.len());
        let mut copied_to = 0;
        for (offset, text) in insertions {
            edited.extend_from_slice(&kept[copied_to..*offset]);
            edited.extend_from_slice(text);
            copied_to = *offset;
        }
        edited.extend_from_slice(&kept[copied_to..]);
        edited
    }
}

impl LineMarker {
    fn parse(line: &[u8]) -> Option<LineMarker> {
        let line = String::from_utf8_lossy(line.strip_prefix(b"# ")?);
        let (number, rest) = line.split_once(" \"")?;
        let (quoted, flags) = rest.rsplit_once('"')?;
        let has_flag = |flag: &str| flags.split_whitespace().any(|each| each == flag);
        Some(LineMarker {
            line: number.parse().ok()?,
            path: unescape(quoted).into(),
            enters_system_header: has_flag("3"),
        })
    }
}

/// Undoes the escapes in a marker's path. Clang writes each byte outside ASCII in octal.
fn unescape(quoted: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = quoted;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let octal = escaped
            .get(..3)
            .and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let length = if octal.is_some() { 3 } else { 1 };
        bytes.extend(octal.or(escaped.bytes().next()));
        rest = escaped.get(length..).unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into()
}

/// A C string literal that holds exactly these bytes.
pub fn string_literal(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        // A question mark could start a trigraph.
        let is_plain = (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
        if is_plain {
            literal.push(byte.into());
        } else {
            literal += &format!("\\{byte:03o}");
        }
    }
    literal + "\""
}

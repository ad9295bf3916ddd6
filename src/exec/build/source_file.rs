//! Sources as editors and web pages leave them, which the host's compiler would choke on.

use std::path::{Path, PathBuf};

use super::error::BuildError;
use super::split::string_literal;
use crate::lang::token::lex;
use crate::source::{MAX_FILE_BYTES, read_decoded, read_limited};

const UTF16_MARKS: [&[u8]; 2] = [b"\xFF\xFE", b"\xFE\xFF"];
/// DOS ended a text file with Ctrl-Z.
const END_OF_FILE: u8 = 0x1A;

/// Writes a plain copy of `source` at `copy` if the compiler needs one, and says whether it does.
///
/// The copy names its lines after the source, so that every message points there.
pub fn write_plain_copy(source: &Path, copy: &Path) -> Result<bool, BuildError> {
    // The compiler itself says why a file cannot be read.
    let Ok(bytes) = read_limited(source, MAX_FILE_BYTES) else {
        return Ok(false);
    };
    let decoded = read_decoded(source).map_err(BuildError::Explained)?;
    let plain = with_plain_spaces(&decoded.text);
    let needs_copy =
        is_utf16(&bytes) || bytes.last() == Some(&END_OF_FILE) || plain != decoded.text;
    // A copy of a file in an old code page would lose the letters of its strings.
    if !needs_copy || decoded.is_lossy {
        return Ok(false);
    }
    let name = string_literal(source.as_os_str().as_encoded_bytes());
    std::fs::write(copy, format!("#line 1 {name}\n{plain}"))
        .map_err(BuildError::cannot_write(copy))?;
    Ok(true)
}

/// The first of these files that is UTF-16. A header is opened by the compiler, so it can have no copy.
pub fn first_in_utf16(files: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let is_in_utf16 = |file: &PathBuf| std::fs::read(file).is_ok_and(|bytes| is_utf16(&bytes));
    files.into_iter().find(is_in_utf16)
}

fn is_utf16(bytes: &[u8]) -> bool {
    UTF16_MARKS.iter().any(|mark| bytes.starts_with(mark))
}

/// Makes an ordinary space of each non-breaking or zero-width one that stands between two tokens.
fn with_plain_spaces(text: &str) -> String {
    let is_odd_space =
        |c: char| !c.is_ascii() && (c.is_whitespace() || "\u{200B}\u{2060}\u{FEFF}".contains(c));
    if !text.contains(is_odd_space) {
        return text.into();
    }
    let mut plain = String::new();
    let mut copied_to = 0;
    for token in lex(text, 0, 0) {
        let start = token.span.start as usize;
        let end = token.span.end as usize;
        plain += &text[copied_to..start].replace(is_odd_space, " ");
        plain += &text[start..end];
        copied_to = end;
    }
    plain + &text[copied_to..].replace(is_odd_space, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_inside_a_string_is_the_users_own() {
        let pasted = "\u{A0}puts(\u{200B}\"1\u{A0}km\");\u{3000}\n";
        assert_eq!(with_plain_spaces(pasted), " puts( \"1\u{A0}km\"); \n");
    }
}

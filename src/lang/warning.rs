//! Warnings about source that runs here, but is surely not what its writer meant or may not build elsewhere.

use super::cause::{ErrorCause, Spanned, explain};
use super::token::Lexemes;
use super::token::Name;
use crate::source::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum SourceWarning {
    /// A `//` comment ends with a backslash, and so takes in a line of code.
    CommentSwallowsLine {
        /// Whether the comment has bytes that are not UTF-8. In Shift-JIS, Big5 and GBK, a character's last byte
        /// may be that of a backslash.
        has_undecoded_bytes: bool,
    },
    /// A kernel calls this function of `std`.
    HostConstexpr(Name),
}

impl ErrorCause for SourceWarning {
    fn describe(&self) -> Diagnostic {
        let has_undecoded_bytes = match self {
            Self::CommentSwallowsLine {
                has_undecoded_bytes,
            } => has_undecoded_bytes,
            Self::HostConstexpr(name) => {
                let message = format!(
                    "nvcc refuses `std::{name}` in a kernel, unless it is given \
                     `--expt-relaxed-constexpr`"
                );
                return explain(
                    message,
                    "call plain `min` and `max`, which CUDA has for kernels",
                )
                .warning();
            }
        };
        let remedy = if *has_undecoded_bytes {
            "save the file as UTF-8: in its encoding, the comment's last character ends with the \
             byte of a backslash"
        } else {
            "remove the backslash; inside a macro, write the comment as `/* ... */`"
        };
        let message = "this `//` comment ends with a backslash, so the next line is part of it \
                       and never runs";
        explain(message, remedy).warning()
    }
}

/// The warnings for `text`, which is all of `file`.
pub fn find_warnings(text: &str, file: u32) -> Vec<Spanned<SourceWarning>> {
    let mut warnings = Vec::new();
    // Most files join no lines, and need not be lexed again.
    if !text.contains("\\\n") {
        return warnings;
    }
    for (_, bytes) in Lexemes::new(text) {
        let comment = &text[bytes.clone()];
        if comment.starts_with("//")
            && let Some(offset) = backslash_before_code(comment)
        {
            let start = (bytes.start + offset) as u32;
            let end = start + 1;
            let warning = SourceWarning::CommentSwallowsLine {
                has_undecoded_bytes: comment[..offset].contains(char::REPLACEMENT_CHARACTER),
            };
            warnings.push(warning.at(Span { file, start, end }));
        }
    }
    warnings
}

/// Where the first backslash is in a `//` comment that has a line of code after it.
fn backslash_before_code(comment: &str) -> Option<usize> {
    let mut backslashes = comment.match_indices("\\\n").map(|(offset, _)| offset);
    backslashes.find(|&offset| {
        let next_line = comment[offset..].lines().nth(1).unwrap_or("");
        let next_line = next_line.trim_end_matches('\\').trim();
        !next_line.is_empty() && !next_line.starts_with("//")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line of each warning.
    fn warned_lines(text: &str) -> Vec<usize> {
        let line = |span: Span| text[..span.end as usize].lines().count();
        let warnings = find_warnings(text, 0).into_iter();
        warnings.map(|warning| line(warning.span)).collect()
    }

    #[test]
    fn each_comment_that_swallows_code_gets_one_warning() {
        assert_eq!(
            warned_lines("a; // C:\\\nb;\nc; // D:\\\nd; \\\ne;"),
            [1, 3]
        );
        assert_eq!(warned_lines("// a \\\n// b \\\n \\\nc;"), [3]);
    }

    #[test]
    fn a_comment_that_swallows_a_blank_or_another_comment_is_harmless() {
        for text in ["// a \\\n\nb;", "//  /\\\n  // /  \\\n \t\nb;", "// a \\\n"] {
            assert_eq!(warned_lines(text), [0; 0], "{text}");
        }
    }

    #[test]
    fn only_a_line_comment_can_swallow() {
        for text in ["\"http://a\\\nb\"", "/* // a \\\nb */", "#define A \\\nb"] {
            assert_eq!(warned_lines(text), [0; 0], "{text}");
        }
    }

    #[test]
    fn bytes_that_were_not_decoded_point_to_the_encoding() {
        let remedy = |text: &str| find_warnings(text, 0)[0].to_diagnostic().help.remove(0);
        assert!(remedy("// \u{FFFD}\\\nb;").starts_with("save the file as UTF-8"));
        assert!(remedy("// a\\\nb;").starts_with("remove the backslash"));
    }
}

//! Blanks the words round the code in a question that was pasted whole.

use crate::lang::token::{Token, closing, lex};

/// A line with one of these among three words in a row is English.
const ENGLISH: &[&str] = &[
    "i", "a", "an", "the", "my", "is", "are", "it", "to", "of", "and", "that", "in", "with", "why",
    "how", "what", "have", "here", "get", "be", "on", "but", "when",
];
/// A line that starts with one of these is code, whatever follows.
const CODE_STARTS: &[&str] = &[
    "if",
    "else",
    "for",
    "while",
    "do",
    "switch",
    "case",
    "return",
    "template",
    "typedef",
    "using",
    "namespace",
    "struct",
    "class",
    "enum",
    "static",
    "inline",
    "extern",
    "const",
    "constexpr",
    "unsigned",
    "void",
    "int",
    "long",
    "char",
    "bool",
    "float",
    "double",
    "kernel",
    "local",
    "dim3",
    "...",
    "…",
    "{",
    "}",
];
const FENCE: &str = "```";

#[derive(Clone, Copy, PartialEq)]
enum LineKind {
    Code,
    Prose,
    /// A heading, a greeting or a program's output, unless the text has no prose at all.
    Unclear,
}

/// `None` if the text has no prose, or nothing else.
pub(super) fn without_prose(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.split('\n').collect();
    let kinds = classify(&lines);
    if !kinds.contains(&LineKind::Prose) {
        return None;
    }
    let mut kept = Vec::new();
    for (line, kind) in lines.into_iter().zip(kinds) {
        let launch = launch_in(line).filter(|_| kind != LineKind::Code || is_bare_launch(line));
        kept.push(match launch {
            Some(launch) => launch,
            None if kind == LineKind::Code => line.into(),
            None => String::new(),
        });
    }
    let code = kept.join("\n");
    code.contains([';', '{']).then_some(code)
}

/// Only a line outside all brackets, comments and directives can be prose.
fn classify(lines: &[&str]) -> Vec<LineKind> {
    let has_fences = lines.iter().any(|line| line.starts_with(FENCE));
    let mut kinds = Vec::new();
    let mut depth = 0;
    let mut is_in_comment = false;
    let mut is_in_directive = false;
    let mut is_fenced = false;
    for line in lines {
        if line.starts_with(FENCE) {
            is_fenced = !is_fenced;
            depth = 0;
            kinds.push(LineKind::Unclear);
            continue;
        }
        let (code, ends_in_comment) = without_comments(line, is_in_comment);
        let tokens = lex(&code, 0, 0);
        let is_heading = has_fences && !is_fenced;
        is_in_directive |= code.trim_start().starts_with('#') && !is_heading;
        let is_enclosed = depth > 0 || is_in_comment || is_in_directive;
        let kind = if is_enclosed || tokens.is_empty() {
            LineKind::Code
        } else {
            kind_of(&tokens)
        };
        if kind == LineKind::Code {
            is_in_comment = ends_in_comment;
            if !is_in_directive {
                depth = (depth + tokens.iter().map(Token::nesting).sum::<i32>()).max(0);
            }
        }
        is_in_directive &= line.trim_end().ends_with('\\');
        kinds.push(kind);
    }
    kinds
}

/// What a line has outside comments, and whether it ends inside one.
fn without_comments(line: &str, mut is_in_comment: bool) -> (String, bool) {
    let mut code = String::new();
    let mut rest = line;
    loop {
        let uncommented = rest.split("//").next().unwrap_or(rest);
        let cut = if is_in_comment {
            rest.find("*/")
        } else {
            code += uncommented.split("/*").next().unwrap_or(rest);
            uncommented.find("/*")
        };
        let Some(cut) = cut else {
            return (code, is_in_comment);
        };
        rest = &rest[cut + 2..];
        is_in_comment = !is_in_comment;
    }
}

fn kind_of(tokens: &[Token]) -> LineKind {
    let first = &tokens[0];
    let last = &tokens[tokens.len() - 1];
    if first.is_any(CODE_STARTS) || first.text.starts_with("__") {
        return LineKind::Code;
    }
    let is_shell_command = first.is("!") && !last.is(";");
    let has_many_words = longest_run_of_words(tokens) >= 5;
    if is_shell_command
        || (is_english(tokens) && (has_many_words || !last.is_any(&[";", "{", ","])))
    {
        return LineKind::Prose;
    }
    let starts_a_call = tokens
        .iter()
        .any(|token| token.is("(") && !token.after_space);
    let is_message = tokens.iter().any(|token| token.is(":"));
    if last.is_any(&[";", "{", "}"]) || (starts_a_call && !is_message) {
        return LineKind::Code;
    }
    LineKind::Unclear
}

fn longest_run_of_words(tokens: &[Token]) -> usize {
    let runs = tokens.split(|token| !token.is_word() || token.is_any(CODE_STARTS));
    runs.map(<[Token]>::len).max().unwrap_or(0)
}

/// Whether some three words in a row, which C seldom has, include a common English one.
fn is_english(tokens: &[Token]) -> bool {
    let is_plain_word =
        |token: &Token| token.is_word() && !token.is_any(CODE_STARTS) && !token.text.contains('_');
    let is_common = |token: &Token| ENGLISH.contains(&token.text.to_lowercase().as_str());
    let mut runs = tokens.windows(3);
    runs.any(|three| three.iter().all(is_plain_word) && three.iter().any(is_common))
}

/// People leave the `;` off a launch that they quote.
fn is_bare_launch(line: &str) -> bool {
    line.trim_end().ends_with(')') && !line.contains([';', '{'])
}

/// The launch that a line quotes, as a statement in the same columns. One with words for its sizes is only a pattern.
fn launch_in(line: &str) -> Option<String> {
    let (before, after) = line.split_once("<<<")?;
    let is_in_name = |each: char| each.is_alphanumeric() || each == '_';
    let name_end = before.trim_end().len();
    let start = before[..name_end].trim_end_matches(is_in_name).len();
    let (sizes, arguments) = after.split_once(">>>")?;
    let has_words = lex(sizes, 0, 0)
        .windows(2)
        .any(|pair| pair.iter().all(Token::is_word));
    if start == name_end || has_words {
        return None;
    }
    let tokens = lex(arguments, 0, 0);
    let close = closing(&tokens, 0).filter(|_| tokens[0].is("("));
    let arguments = close.map_or("()", |close| &arguments[..tokens[close].span.end as usize]);
    let indent = " ".repeat(before[..start].chars().count());
    Some(format!(
        "{indent}{}<<<{sizes}>>>{arguments};",
        &before[start..]
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept_lines(text: &str) -> Vec<String> {
        let code = without_prose(text).unwrap();
        code.split('\n').map(|line| line.trim().into()).collect()
    }

    #[test]
    fn words_greetings_and_output_are_blanked() {
        let question = "Hi,\nI'm new (to CUDA, and this is my kernel:\n__global__ void k()\n{\nx =\ny;\n}\n0 1 2\nThanks!";
        let code = ["", "", "__global__ void k()", "{", "x =", "y;", "}", "", ""];
        assert_eq!(kept_lines(question), code);
    }

    #[test]
    fn a_quoted_launch_is_kept_unless_it_is_a_pattern() {
        let question = "k<<<block count, threads in a block>>>(...)\nI call it with `k<<<1, 32>>>(x)`, why?\nk<<<2, 8>>>(y)";
        assert_eq!(
            kept_lines(question),
            ["", "k<<<1, 32>>>(x);", "k<<<2, 8>>>(y);"]
        );
    }

    #[test]
    fn comments_directives_and_pseudo_code_are_no_prose() {
        for text in [
            "/*\nThis is the licence; see it.\n*/\nint x;",
            "#error this is not a GPU \\\n that we have here\nint x; // it is a number",
            "DEVICE real a(int b);",
            "... add the numbers up ...\nx = 1;",
            "This is only a sentence.",
        ] {
            assert_eq!(without_prose(text), None, "{text}");
        }
    }
}

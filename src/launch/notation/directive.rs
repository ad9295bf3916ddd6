//! Finds the comments that speak to warpscope, such as `// launch:` and `// arch:`.

use crate::lang::token::{Token, lex};

/// The tokens after each `// key:` in the user's file. A line that leaves a bracket open goes on in the next comment.
pub fn directives(text: &str, key: &str) -> Vec<Vec<Token>> {
    let mut found: Vec<Vec<Token>> = Vec::new();
    let mut open_brackets = 0;
    for line in text.split('\n') {
        let Some(comment) = comment_text(line) else {
            open_brackets = 0;
            continue;
        };
        if let Some(value) = value_of_key(comment, key) {
            let tokens = lex_part(text, value);
            open_brackets = net_nesting(&tokens);
            found.push(tokens);
        } else if open_brackets > 0
            && let Some(unfinished) = found.last_mut()
        {
            let tokens = lex_part(text, comment);
            open_brackets += net_nesting(&tokens);
            unfinished.extend(tokens);
        }
    }
    found
}

/// What follows the slashes, if the line holds only a comment.
fn comment_text(line: &str) -> Option<&str> {
    let comment = line.trim_start().strip_prefix("//")?;
    Some(comment.trim_start_matches('/').trim_start())
}

/// What follows `key:`, in whatever case the key is written.
fn value_of_key<'a>(comment: &'a str, key: &str) -> Option<&'a str> {
    let (word, rest) = comment.split_at_checked(key.len())?;
    if !word.eq_ignore_ascii_case(key) {
        return None;
    }
    rest.trim_start().strip_prefix(':')
}

/// Lexes a slice of `text`, with spans that point into the whole of it.
fn lex_part(text: &str, part: &str) -> Vec<Token> {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    lex(part, 0, offset as u32)
}

fn net_nesting(tokens: &[Token]) -> i32 {
    tokens.iter().map(Token::nesting).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launches(text: &str) -> Vec<String> {
        let join = |tokens: &Vec<Token>| tokens.iter().map(|token| token.text.as_str()).collect();
        directives(text, "launch").iter().map(join).collect()
    }

    #[test]
    fn the_key_may_have_any_case_and_spacing() {
        let text = "//launch:a()\n  /// LAUNCH : b()\n// launches: c()\nint x; // launch: d()";
        assert_eq!(launches(text), ["a()", "b()"]);
    }

    #[test]
    fn an_open_bracket_carries_on_into_the_next_comment() {
        assert_eq!(launches("// launch: a(1,\n//   2)\n// prose"), ["a(1,2)"]);
        assert_eq!(launches("// launch: a(1,\nint x;\n// 2)"), ["a(1,"]);
    }

    #[test]
    fn spans_point_into_the_file() {
        let text = "int x;\n// launch: scale()";
        let span = directives(text, "launch")[0][0].span;
        assert_eq!(&text[span.start as usize..span.end as usize], "scale");
    }
}

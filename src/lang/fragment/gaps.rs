//! Fills the gaps where a question leaves code out and writes `...`.

use crate::lang::token::{Token, closing, span_of, synthesize};
use crate::source::{Sources, Span};

/// The built-in that stands for some work.
pub const WORK_FUNCTION: &str = "__ws_work";
/// How many tokens of prose may follow some dots.
const MAX_PROSE: usize = 100;
pub const DOTS: &[&str] = &["...", "…"];
const STATEMENT_BOUNDARIES: &[&str] = &["{", "}", ";"];

/// Fills the gaps in a file's kernels. A lone one with `...` for all its parameters is cut down to its body.
pub fn fill_gaps(mut tokens: Vec<Token>, sources: &Sources) -> Vec<Token> {
    let kernels: Vec<KernelExtent> = kernel_extents(&tokens).collect();
    let is_elided_list =
        |three: &[Token]| three[0].is("(") && three[1].is_any(DOTS) && three[2].is(")");
    if let [KernelExtent { start, open, close }] = kernels[..]
        && tokens[start..open].windows(3).any(is_elided_list)
    {
        return [&tokens[..start], &tokens[open..=close]].concat();
    }
    let is_gap = |pair: &[Token]| {
        let follows_boundary =
            pair[0].is_any(STATEMENT_BOUNDARIES) || pair[0].is_any(&["=", "+=", "else"]);
        follows_boundary && pair[1].is_any(DOTS)
    };
    for KernelExtent { open, close, .. } in kernels.into_iter().rev() {
        if tokens[open..close].windows(2).any(is_gap) {
            let filled = mark_work(&tokens[open..close], sources);
            tokens.splice(open..close, filled);
        }
    }
    tokens
}

/// The indices of a kernel's keyword and of its braces.
pub struct KernelExtent {
    pub start: usize,
    pub open: usize,
    pub close: usize,
}

/// Each kernel that has a body.
pub fn kernel_extents(tokens: &[Token]) -> impl Iterator<Item = KernelExtent> {
    let is_keyword = |token: &Token| token.is_any(&["__global__", "__kernel", "kernel"]);
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + tokens[from..].iter().position(is_keyword)?;
            let open = start
                + tokens[start..]
                    .iter()
                    .position(|token| token.is_any(&["{", ";"]))?;
            from = open;
            // `kernel` may be the name of a parameter or a variable.
            if tokens[open].is("{") && tokens[start + 1].is_word() {
                from = closing(tokens, open)?;
                return Some(KernelExtent {
                    start,
                    open,
                    close: from,
                });
            }
        }
    })
}

/// The first condition that has three words in a row, as `if (the warp is even)` does.
pub fn condition_in_words(tokens: &[Token]) -> Option<Span> {
    let is_plain_word = |token: &Token| {
        token.is_word() && !token.is_any(&["const", "unsigned", "long", "int", "and", "or", "not"])
    };
    let mut keywords = (0..tokens.len()).filter(|&at| tokens[at].is_any(&["if", "while"]));
    keywords.find_map(|at| {
        let condition = tokens.get(at + 2..closing(tokens, at + 1)?)?;
        let mut runs = condition.windows(3);
        span_of(condition).filter(|_| runs.any(|three| three.iter().all(is_plain_word)))
    })
}

/// Replaces `... some words ...`, and a lone `...`, with a call that stands for some work.
pub fn mark_work(tokens: &[Token], sources: &Sources) -> Vec<Token> {
    let mut output: Vec<Token> = Vec::new();
    let mut rest = tokens;
    while let Some(token) = rest.first() {
        if !token.is_any(DOTS) {
            output.push(token.clone());
            rest = &rest[1..];
            continue;
        }
        let starts_statement = output.last().is_none_or(|last| {
            last.is_any(STATEMENT_BOUNDARIES) || last.is_any(&[":", ")", "else"])
        });
        let (gap, after) = rest.split_at(gap_length(rest, starts_statement, sources));
        let span = token.span.to(gap[gap.len() - 1].span);
        output.extend(synthesize(&format!("{WORK_FUNCTION}()"), span));
        if starts_statement && !after.first().is_some_and(|next| next.is(";")) {
            output.extend(synthesize(";", span));
        }
        rest = after;
    }
    output
}

/// How many of `tokens`, which start with dots, belong to the gap.
fn gap_length(tokens: &[Token], starts_statement: bool, sources: &Sources) -> usize {
    let line = sources.line(tokens[0].span);
    let may_be_prose =
        |token: &&Token| sources.line(token.span) == line && !token.is_any(STATEMENT_BOUNDARIES);
    let following = tokens[1..].iter().take(MAX_PROSE).take_while(may_be_prose);
    let prose: Vec<&Token> = following.collect();
    if let Some(closing_dots) = prose.iter().position(|token| token.is_any(DOTS)) {
        return 1 + closing_dots + 1;
    }
    if starts_statement && prose.iter().all(|token| token.is_word()) {
        return 1 + prose.len();
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::{lex, spell};

    /// The text with its gaps filled, and with no spaces.
    fn filled(text: &str) -> String {
        let mut sources = Sources::default();
        let file = sources.add("test.cl", text.into(), false);
        spell(&fill_gaps(lex(text, file, 0), &sources)).replace(' ', "")
    }

    #[test]
    fn dots_and_their_prose_become_some_work() {
        let text = "kernel k { ... add (it) up ... a = ...; if (b) … the rest\n c; }";
        let expected = "kernelk{__ws_work();a=__ws_work();if(b)__ws_work();c;}";
        assert_eq!(filled(text), expected);
    }

    #[test]
    fn a_kernel_with_dots_for_its_parameters_is_only_its_body() {
        assert_eq!(filled("a; kernel void k(...) { b; } c;"), "a;{b;}");
    }
}

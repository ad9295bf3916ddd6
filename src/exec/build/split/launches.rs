//! Rewrites `kernel<<<grid, block>>>(arguments)` as `(configure(grid, block), kernel(arguments))`.

use std::ops::Range;

use super::device_code::Functions;
use super::error::{SplitCause, SplitError};
use super::text::Preprocessed;

/// Words after which an expression starts.
const KEYWORDS_BEFORE_EXPRESSIONS: [&str; 3] = ["return", "else", "do"];

pub fn rewrite(text: &mut Preprocessed, functions: &Functions) -> Result<(), SplitError> {
    for index in 0..text.tokens.len() {
        if text.is_removed(index) || text.word_before(index) == "operator" {
            continue;
        }
        if let Some(open) = triple(text, index, '<') {
            rewrite_one(text, open, functions).map_err(|cause| {
                let (file, line) = text.place(index);
                SplitError { cause, file, line }
            })?;
        }
    }
    Ok(())
}

/// The tokens from `start` that spell three of `angle`. Some editors put spaces between them, which nvcc allows.
fn triple(text: &Preprocessed, start: usize, angle: char) -> Option<Range<usize>> {
    let mut count = 0;
    let mut end = start;
    while count < 3 && !text.word(end).is_empty() && text.word(end).chars().all(|c| c == angle) {
        count += text.word(end).len();
        end += 1;
    }
    (count == 3).then_some(start..end)
}

fn rewrite_one(
    text: &mut Preprocessed,
    open: Range<usize>,
    functions: &Functions,
) -> Result<(), SplitCause> {
    let callee = callee_start(text, open.start).ok_or(SplitCause::MalformedLaunch)?..open.start;
    let close = configuration_end(text, open.end).ok_or(SplitCause::MalformedLaunch)?;
    let name = text.word(callee.start);
    if functions.others.contains(name) && !functions.kernels.contains(name) {
        return Err(SplitCause::NotAKernel(name.into()));
    }

    let place = text.place_as_arguments(callee.start);
    let kernel = text.spell(callee.clone());
    text.remove(callee.start..open.end);
    text.insert_before(callee.start, &format!("(::__warpscope::configure({place},"));
    text.remove(close.clone());
    text.insert_before(close.start, &format!("), {kernel}"));
    text.insert_after(text.closing(close.end), ")");
    Ok(())
}

/// Walks back over a postfix expression, such as `space::kernel<float>`, `table[i]` or `(*pointer)`.
fn callee_start(text: &Preprocessed, end: usize) -> Option<usize> {
    let is_name = |index: usize| {
        text.is_identifier(index) && !KEYWORDS_BEFORE_EXPRESSIONS.contains(&text.word(index))
    };
    let mut start = end;
    loop {
        let last = start.checked_sub(1)?;
        match text.word(last) {
            "]" => start = text.opening(last),
            ">" | ">>" | ">>>" => start = text.opening_angle(last),
            ")" => return Some(text.opening(last)),
            _ if !is_name(last) => return (text.word(start) == "::").then_some(start),
            _ if matches!(text.word_before(last), "::" | "." | "->") => {
                start = last - 1;
                // In `if (ready) ::kernel<<<...` the parenthesis is no part of the name.
                if text.word(start) == "::" && text.word_before(start) == ")" {
                    return Some(start);
                }
            }
            _ => return Some(last),
        }
    }
}

/// The `>>>` that the kernel's arguments follow.
fn configuration_end(text: &Preprocessed, mut index: usize) -> Option<Range<usize>> {
    loop {
        if let Some(close) = triple(text, index, '>')
            && text.word(close.end) == "("
        {
            return Some(close);
        }
        match text.word(index) {
            "" | ";" | ")" | "}" => return None,
            "(" | "[" | "{" => index = text.closing(index),
            _ => {}
        }
        index += 1;
    }
}

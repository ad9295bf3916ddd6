//! Cuts the tokens of a launch into their parts, without evaluating any. A launch in host code is cut the same way.

use super::error::NotationError;
use crate::lang::token::{Token, closing, split_commas};

/// The parts of `kernel<<<configuration>>>(arguments)`, any of which may be empty.
pub struct LaunchParts<'a> {
    /// The kernel's name, with any template arguments.
    pub kernel: &'a [Token],
    /// The grid, the block, the dynamic shared bytes and the stream, as far as they are given.
    pub configuration: Vec<&'a [Token]>,
    pub arguments: Vec<&'a [Token]>,
}

/// launch = kernel? ("<<<" configuration ">>>")? ("(" arguments ")")? ";"*
pub fn split_launch(tokens: &[Token]) -> Result<LaunchParts<'_>, NotationError> {
    let kernel_end = tokens
        .iter()
        .position(|token| token.is("<<<") || token.is("("))
        .unwrap_or(tokens.len());
    let (kernel, mut rest) = tokens.split_at(kernel_end);
    if let Some(typo) = kernel.iter().find(|token| token.is("<<")) {
        return Err(NotationError::ShortChevrons(typo.span));
    }

    let mut configuration = Vec::new();
    if let Some(open) = rest.first()
        && open.is("<<<")
    {
        let close = rest
            .iter()
            .position(|token| token.is(">>>"))
            .ok_or(NotationError::UnclosedChevrons(open.span))?;
        configuration = split_commas(&rest[1..close]);
        rest = &rest[close + 1..];
    }

    Ok(LaunchParts {
        kernel,
        configuration,
        arguments: split_arguments(rest)?,
    })
}

/// `tokens` run from the opening parenthesis, if there is one, to the end of the launch.
fn split_arguments(tokens: &[Token]) -> Result<Vec<&[Token]>, NotationError> {
    let Some(open) = tokens.first().filter(|first| !first.is(";")) else {
        return Ok(Vec::new());
    };
    let close = closing(tokens, 0)
        .filter(|_| open.is("("))
        .ok_or(NotationError::ArgumentsNotInParentheses(open.span))?;
    if let Some(extra) = tokens[close + 1..].iter().find(|token| !token.is(";")) {
        return Err(NotationError::TrailingText(extra.span));
    }
    Ok(split_commas(&tokens[1..close]))
}

/// The expression for each axis in `dim3(x, y)`, `(x, y)`, `{x, y}` or a bare `x, y`.
pub fn split_dim(tokens: &[Token]) -> Vec<&[Token]> {
    let bracketed = match tokens {
        [first, rest @ ..] if first.is("dim3") => rest,
        _ => tokens,
    };
    split_commas(inside_brackets(bracketed).unwrap_or(tokens))
}

/// What stands inside a pair of brackets of any shape, if they enclose all of `tokens`.
pub fn inside_brackets(tokens: &[Token]) -> Option<&[Token]> {
    let [open, inside @ .., _] = tokens else {
        return None;
    };
    let encloses_all = open.nesting() == 1 && closing(tokens, 0)? == tokens.len() - 1;
    encloses_all.then_some(inside)
}

/// What stands on either side of the first `+` outside brackets.
pub fn split_at_plus(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        if depth == 0 && token.is("+") {
            return Some((&tokens[..at], &tokens[at + 1..]));
        }
    }
    None
}

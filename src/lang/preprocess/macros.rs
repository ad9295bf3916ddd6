//! The definition of a macro.

use std::borrow::Cow;

use crate::lang::token::{Name, Token, closing, split_commas};

pub struct Macro {
    pub name: Name,
    /// `None` for an object-like macro, which has no parentheses.
    pub parameters: Option<Vec<Name>>,
    /// Whether the last parameter takes all the remaining arguments.
    pub is_variadic: bool,
    replacement: Vec<Token>,
}

impl Macro {
    /// define = name ("(" parameter,* ")")? replacement
    ///
    /// The parenthesis must touch the name. `None` if `tokens` are malformed.
    pub fn parse(tokens: &[Token]) -> Option<Macro> {
        let (name, rest) = tokens.split_first()?;
        if !name.is_word() {
            return None;
        }
        let is_function_like = (rest.first()).is_some_and(|open| open.is("(") && !open.after_space);
        if !is_function_like {
            return Some(Macro {
                name: name.text.clone(),
                parameters: None,
                is_variadic: false,
                replacement: rest.to_vec(),
            });
        }
        let close = rest.iter().position(|token| token.is(")"))?;
        let parameters = split_commas(&rest[1..close]).into_iter().map(parameter);
        Some(Macro {
            name: name.text.clone(),
            parameters: Some(parameters.collect::<Option<_>>()?),
            is_variadic: rest[close - 1].is("..."),
            replacement: rest[close + 1..].to_vec(),
        })
    }

    /// Which parameter `token` names.
    pub fn parameter_index(&self, token: &Token) -> Option<usize> {
        let parameters = self.parameters.as_ref()?;
        parameters.iter().position(|name| *name == token.text)
    }

    /// The replacement list. It keeps what `__VA_OPT__(...)` holds only if there are variable arguments.
    pub fn replacement(&self, arguments: &[Vec<Token>]) -> Cow<'_, [Token]> {
        let mut tokens = Cow::from(&self.replacement[..]);
        if !self.is_variadic {
            return tokens;
        }
        let has_variable_arguments = arguments.last().is_some_and(|last| !last.is_empty());
        while let Some(at) = tokens.iter().position(|token| token.is("__VA_OPT__"))
            && tokens.get(at + 1).is_some_and(|open| open.is("("))
            && let Some(close) = closing(&tokens, at + 1)
        {
            let kept = if has_variable_arguments {
                &tokens[at + 2..close]
            } else {
                &[]
            };
            tokens = [&tokens[..at], kept, &tokens[close + 1..]].concat().into();
        }
        tokens
    }
}

/// parameter = name "..."? | "..."
fn parameter(tokens: &[Token]) -> Option<Name> {
    match tokens {
        [dots] if dots.is("...") => Some("__VA_ARGS__".into()),
        [name, rest @ ..] if name.is_word() && rest.iter().all(|dots| dots.is("...")) => {
            Some(name.text.clone())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::lex;

    fn parse(text: &str) -> Option<Macro> {
        Macro::parse(&lex(text, 0, 0))
    }

    #[test]
    fn a_space_before_the_parenthesis_makes_it_part_of_the_body() {
        assert_eq!(parse("F (a) a").unwrap().parameters, None);
        assert_eq!(parse("F(a) a").unwrap().parameters.unwrap(), ["a"]);
    }

    #[test]
    fn variable_arguments_may_have_a_name() {
        let unnamed = parse("F(a, ...)").unwrap();
        assert_eq!(unnamed.parameters.unwrap(), ["a", "__VA_ARGS__"]);
        let named = parse("F(rest...)").unwrap();
        assert!(named.is_variadic);
        assert_eq!(named.parameters.unwrap(), ["rest"]);
    }

    #[test]
    fn names_must_be_identifiers() {
        for text in ["", "1 a", "F(1) a", "F(a b) a", "F(a"] {
            assert!(parse(text).is_none(), "{text}");
        }
    }
}

//! `#pragma pack`, which becomes an attribute on each struct that follows.

use crate::lang::token::{Kind, Token, synthesize};

#[derive(Default)]
pub struct Packing {
    /// The most that a field is aligned to.
    now: Option<u32>,
    pushed: Vec<Option<u32>>,
}

impl Packing {
    pub fn set(&mut self, pragma: &[Token]) {
        let has = |word: &str| pragma.iter().any(|token| token.is(word));
        let given = pragma
            .iter()
            .find(|token| token.kind == Kind::Number)
            .and_then(|number| number.text.parse().ok());
        self.pushed.extend(has("push").then_some(self.now));
        self.now = if has("pop") {
            self.pushed.pop().flatten()
        } else {
            given.or(self.now.filter(|_| has("push")))
        };
    }

    pub fn apply(&self, tokens: Vec<Token>) -> Vec<Token> {
        let attribute = match self.now {
            Some(1) => "__attribute__((packed))",
            // A name that is refused if a kernel uses the struct.
            Some(2 | 4) => "__attribute__((aligned(__pack__)))",
            _ => return tokens,
        };
        let marked = |token: Token| {
            let is_struct = token.is("struct") || token.is("class") || token.is("union");
            let after = if is_struct {
                synthesize(attribute, token.span)
            } else {
                Vec::new()
            };
            std::iter::once(token).chain(after)
        };
        tokens.into_iter().flat_map(marked).collect()
    }
}

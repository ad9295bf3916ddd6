//! `#pragma pack`, which becomes an attribute on each struct that follows it.

use crate::lang::token::{Kind, Token, synthesize};

#[derive(Default)]
pub struct PragmaPack {
    /// The most that a field is aligned to.
    limit: Option<u32>,
    pushed: Vec<Option<u32>>,
}

impl PragmaPack {
    /// pragma-pack = "pack" "(" ("push" ("," number)? | "pop" | number)? ")"
    pub fn obey(&mut self, operands: &[Token]) {
        let mentions = |word: &str| operands.iter().any(|token| token.is(word));
        let number = operands.iter().find(|token| token.kind == Kind::Number);
        let given = number.and_then(|number| number.text.parse().ok());
        if mentions("push") {
            self.pushed.push(self.limit);
        }
        if mentions("pop") {
            self.limit = self.pushed.pop().flatten();
        } else if given.is_some() || !mentions("push") {
            self.limit = given;
        }
    }

    pub fn apply(&self, tokens: Vec<Token>) -> Vec<Token> {
        let attribute = match self.limit {
            Some(1) => "__attribute__((packed))",
            // These are not supported. `__pack__` is a name that is refused, but only if a kernel uses the struct.
            Some(2 | 4) => "__attribute__((aligned(__pack__)))",
            _ => return tokens,
        };
        let mut output = Vec::with_capacity(tokens.len());
        for token in tokens {
            let starts_struct = token.is_any(&["struct", "class", "union"]);
            let span = token.span;
            output.push(token);
            if starts_struct {
                output.extend(synthesize(attribute, span));
            }
        }
        output
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::preprocess::tests::output;

    #[test]
    fn packing_holds_until_it_is_popped() {
        let text = "#pragma pack(push, 1)\nstruct A\n#pragma pack(pop)\nstruct B";
        let expected = "struct __attribute__ ( ( packed ) ) A struct B";
        assert_eq!(output(text), expected);
    }
}

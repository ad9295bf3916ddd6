//! Guesses what an undeclared name is, from how it is used and what it is called.

use std::collections::BTreeSet;

use super::guess::{GuessedMeaning, NameGuess};
use crate::lang::Dialect;
use crate::lang::scalar::Scalar;
use crate::lang::token::{Kind, Name, Token, closing};
use crate::lang::translation::Translation;

const MAX_DIMENSIONS: usize = 4;
const WARP_SIZE: u32 = 32;
/// The guess for a block's or a tile's size, in a fragment that has only an x.
const BLOCK_SIZE_1D: u32 = 64;
/// The same, for each side of a square.
const BLOCK_SIZE_2D: u32 = 16;

/// A statement that holds one of these works on integers.
const INTEGER_SIGNS: &[&str] = &["int", "%", "<<", ">>", "^", "|", "&", "switch"];

/// The places in `statements` where one name is used.
struct Usage<'a> {
    name: &'a str,
    statements: &'a [Token],
    /// The index of each use. There is at least one.
    uses: Vec<usize>,
}

/// `None` where an error serves better than a guess.
pub fn guess(name: &Name, statements: &[Token], dialect: Dialect) -> Option<NameGuess> {
    if Translation::of(name, dialect).is_some() {
        return None;
    }
    let uses = (0..statements.len()).filter(|&at| statements[at].is(name));
    let usage = Usage {
        name,
        statements,
        uses: uses.collect(),
    };
    Some(NameGuess {
        name: name.clone(),
        meaning: usage.meaning()?,
    })
}

/// The side of the block that will be guessed for this code.
pub fn block_side(code: &[Token]) -> GuessedMeaning {
    let has_y = code.windows(3).any(|three| {
        (three[0].text.ends_with("Idx") && three[2].is("y"))
            || (three[0].text.ends_with("_id") && three[2].is("1"))
    });
    GuessedMeaning::Constant(if has_y { BLOCK_SIZE_2D } else { BLOCK_SIZE_1D })
}

impl Usage<'_> {
    /// The surest signs are tried first.
    fn meaning(&self) -> Option<GuessedMeaning> {
        let first = *self.uses.first()?;
        if self.after(first) == "(" {
            return Some(GuessedMeaning::Work);
        }
        if let Some(buffer) = self.subscripted_buffer() {
            return Some(buffer);
        }
        let is_a_type = self.statements.get(first + 1).is_some_and(Token::is_word);
        if is_a_type {
            return None;
        }
        if self.uses.iter().any(|&at| self.is_atomic_target(at)) {
            return Some(GuessedMeaning::Counter);
        }
        if self.is_assigned(first) {
            return Some(GuessedMeaning::Variable(self.scalar()));
        }
        if self.before(first, 1) == "(" && self.before(first, 2).starts_with("atomic") {
            return Some(GuessedMeaning::Buffer {
                element: self.scalar(),
                dimensions: 1,
            });
        }
        if let Some(constant) = self.constant(first) {
            return Some(constant);
        }
        if self.uses.iter().all(|&at| self.is_whole_condition(at)) {
            return Some(GuessedMeaning::Condition);
        }
        Some(self.meaning_by_name())
    }

    fn subscripted_buffer(&self) -> Option<GuessedMeaning> {
        let fields = self.uses.iter().filter_map(|&at| self.field_of_element(at));
        let fields: BTreeSet<Name> = fields.collect();
        if !fields.is_empty() {
            return Some(GuessedMeaning::BufferOfStructs(
                fields.into_iter().collect(),
            ));
        }
        if !self.uses.iter().any(|&at| self.after(at) == "[") {
            return None;
        }
        let dimensions = self.uses.iter().map(|&at| self.subscript_count(at)).max()?;
        Some(GuessedMeaning::Buffer {
            element: self.scalar(),
            dimensions: dimensions.min(MAX_DIMENSIONS),
        })
    }

    fn constant(&self, first: usize) -> Option<GuessedMeaning> {
        let word = self.plain_name();
        let is_macro = self.name.len() > 1 && !self.name.contains(char::is_lowercase);
        if word.contains("mask") && (is_macro || self.before(first, 2).ends_with("_sync")) {
            return Some(GuessedMeaning::FullMask);
        }
        if word == "warpsize" || word == "warpwidth" {
            return Some(GuessedMeaning::Constant(WARP_SIZE));
        }
        let names_a_size = ["block", "tile", "threads", "group", "local"]
            .iter()
            .any(|part| word.contains(part));
        let is_array_length = self.uses.iter().any(|&at| self.is_array_length(at));
        if (is_macro && names_a_size) || is_array_length {
            return Some(block_side(self.statements));
        }
        None
    }

    fn meaning_by_name(&self) -> GuessedMeaning {
        match self.plain_name().as_str() {
            "i" | "id" | "tid" | "idx" | "gid" | "index" | "tx" | "t" | "threadid" | "thread"
            | "lid" => GuessedMeaning::ThreadIndex,
            "lane" | "laneid" => GuessedMeaning::Lane,
            "n" | "size" | "count" | "len" | "length" | "width" | "height" => {
                GuessedMeaning::Parameter(Scalar::I32)
            }
            _ => GuessedMeaning::Parameter(self.scalar()),
        }
    }

    /// `lane_id`, `laneId` and `LANE_ID` all come to `laneid`.
    fn plain_name(&self) -> String {
        self.name.to_lowercase().replace('_', "")
    }

    /// `float` if the fragment has floats and nothing rules that out, and otherwise `int`.
    fn scalar(&self) -> Scalar {
        let has_floats = self.statements.iter().any(|token| {
            let is_float_literal = token.kind == Kind::Number && token.text.contains('.');
            is_float_literal || token.is_any(&["float", "double"])
        });
        if has_floats && !self.uses.iter().any(|&at| self.needs_integer(at)) {
            Scalar::F32
        } else {
            Scalar::I32
        }
    }

    /// Whether the use at `at` is inside a subscript, or in a statement that works on integers.
    fn needs_integer(&self, at: usize) -> bool {
        let earlier = &self.statements[..at];
        let last_end = earlier
            .iter()
            .rposition(|token| token.is_any(&[";", "{", "}"]));
        let start = last_end.map_or(0, |end| end + 1);
        let count = |bracket: &str| {
            earlier[start..]
                .iter()
                .filter(|token| token.is(bracket))
                .count()
        };
        let is_in_subscript = count("[") > count("]");

        let rest = self.statements[start..].iter();
        let mut statement = rest.take_while(|token| !token.is_any(&[";", "{"]));
        is_in_subscript || statement.any(|token| token.is_any(INTEGER_SIGNS))
    }

    /// `name = ...`, `name += ...` or `name++`.
    fn is_assigned(&self, at: usize) -> bool {
        match self.after(at) {
            "++" | "--" => true,
            "==" | "!=" | "<=" | ">=" => false,
            other => other.ends_with('='),
        }
    }

    /// `atomicAdd(&name`
    fn is_atomic_target(&self, at: usize) -> bool {
        self.before(at, 1) == "&" && self.before(at, 3).starts_with("atomic")
    }

    /// `float tile[8][2 * name`
    fn is_array_length(&self, at: usize) -> bool {
        let mut statement =
            self.statements[..at].rsplit(|token| token.is_any(&[";", "{", "}", ")", "="]));
        let before = statement.next().unwrap_or_default();
        let Some(open) = before.iter().position(|token| token.is("[")) else {
            return false;
        };
        matches!(&before[..open], [.., element, array] if array.is_word() && element.is_word() && !element.is_any(&["return", "else"]))
    }

    /// `if (name)`
    fn is_whole_condition(&self, at: usize) -> bool {
        self.before(at, 2) == "if" && self.after(at) == ")"
    }

    /// The `x` of `name[i].x`.
    fn field_of_element(&self, at: usize) -> Option<Name> {
        let close = self.end_of_subscript(at)?;
        if self.after(close) != "." {
            return None;
        }
        Some(self.statements.get(close + 2)?.text.clone())
    }

    fn subscript_count(&self, mut at: usize) -> usize {
        let mut count = 0;
        while let Some(close) = self.end_of_subscript(at) {
            count += 1;
            at = close;
        }
        count
    }

    /// The index of the `]`, if a subscript follows the token at `at`.
    fn end_of_subscript(&self, at: usize) -> Option<usize> {
        if self.after(at) != "[" {
            return None;
        }
        closing(self.statements, at + 1)
    }

    fn after(&self, at: usize) -> &str {
        self.statements.get(at + 1).map_or("", |token| &token.text)
    }

    fn before(&self, at: usize, distance: usize) -> &str {
        let index = at.checked_sub(distance);
        index.map_or("", |index| &self.statements[index].text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::lex;
    use GuessedMeaning::*;

    fn meaning(name: &str, text: &str) -> Option<GuessedMeaning> {
        Some(guess(&name.into(), &lex(text, 0, 0), Dialect::Cuda)?.meaning)
    }

    #[test]
    fn a_subscripted_name_is_a_buffer() {
        let floats = Buffer {
            element: Scalar::F32,
            dimensions: 2,
        };
        assert_eq!(meaning("a", "a[i][j] = 0.5f;"), Some(floats));
        let structs = BufferOfStructs(vec!["x".into(), "y".into()]);
        assert_eq!(meaning("p", "p[i].y = p[i].x;"), Some(structs));
    }

    #[test]
    fn an_index_is_an_integer_even_among_floats() {
        let text = "a[offset] = 0.5f * scale;";
        assert_eq!(meaning("offset", text), Some(Parameter(Scalar::I32)));
        assert_eq!(meaning("scale", text), Some(Parameter(Scalar::F32)));
    }

    #[test]
    fn a_use_beats_a_name() {
        assert_eq!(meaning("tid", "a[tid] = 1;"), Some(ThreadIndex));
        assert_eq!(meaning("tid", "tid += 1;"), Some(Variable(Scalar::I32)));
        assert_eq!(meaning("count", "atomicAdd(&count, 1);"), Some(Counter));
        assert_eq!(meaning("n", "if (n) f();"), Some(Condition));
        assert_eq!(meaning("f", "if (n) f();"), Some(Work));
    }

    #[test]
    fn sizes_and_masks_are_constants() {
        assert_eq!(
            meaning("N", "int t[N]; t[threadIdx.y];"),
            Some(Constant(16))
        );
        assert_eq!(meaning("WARP_SIZE", "i / WARP_SIZE;"), Some(Constant(32)));
        assert_eq!(meaning("mask", "__any_sync(mask, v);"), Some(FullMask));
    }

    #[test]
    fn a_type_or_the_other_dialects_name_is_not_guessed() {
        assert_eq!(meaning("Vec", "Vec v;"), None);
        assert_eq!(meaning("barrier", "barrier(1);"), None);
    }
}

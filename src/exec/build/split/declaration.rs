//! Finds the parts of a C++ declaration by its brackets alone, with no knowledge of which names are types.

use std::ops::Range;

use super::text::Preprocessed;

/// Words that take parentheses but name no function.
const PARENTHESISED_SPECIFIERS: [&str; 8] = [
    "__attribute__",
    "alignas",
    "decltype",
    "__decltype",
    "typeof",
    "__typeof__",
    "__declspec",
    "sizeof",
];
const BUILT_IN_TYPES: [&str; 13] = [
    "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned",
    "auto", "wchar_t", "__int128",
];
/// Words that may stand beside a type's name without being one.
const QUALIFIERS: [&str; 12] = [
    "const",
    "volatile",
    "register",
    "struct",
    "class",
    "union",
    "enum",
    "typename",
    "__restrict",
    "__restrict__",
    "__const",
    "__extension__",
];

/// The parts of a function's declaration, as indices of tokens.
pub struct FunctionParts {
    /// The parenthesis that opens its parameters.
    pub parameters: usize,
    /// The brace that opens its body, if this is a definition.
    pub body: Option<usize>,
}

impl Preprocessed {
    /// The first token of the declaration that `index` is in.
    pub(super) fn declaration_start(&self, mut index: usize) -> usize {
        loop {
            match self.word_before(index) {
                "" | ";" | "{" | "}" | "(" | "," | "=" => return index,
                ")" | "]" => index = self.opening(index - 1),
                ">" | ">>" | ">>>" => index = self.opening_angle(index - 1),
                _ => index -= 1,
            }
        }
    }

    /// The `>` that closes the template arguments that open at `open`.
    pub(super) fn closing_angle(&self, open: usize) -> usize {
        let mut depth = 0;
        let mut index = open;
        loop {
            match self.word(index) {
                "<" => depth += 1,
                close @ (">" | ">>" | ">>>") => depth -= close.len() as i32,
                "(" | "[" | "{" => index = self.closing(index),
                // It was a comparison after all.
                "" | ";" | ")" | "]" | "}" => return open,
                _ => {}
            }
            if depth <= 0 {
                return index;
            }
            index += 1;
        }
    }

    /// The `<` that opens the template arguments that close at `close`.
    pub(super) fn opening_angle(&self, close: usize) -> usize {
        let mut depth = 0;
        let mut index = close;
        loop {
            match self.word(index) {
                "<" => depth -= 1,
                closer @ (">" | ">>" | ">>>") => depth += closer.len() as i32,
                ")" | "]" => index = self.opening(index),
                "" | ";" | "(" | "[" | "{" | "}" => return close,
                _ => {}
            }
            if depth <= 0 {
                return index;
            }
            index = index.wrapping_sub(1);
        }
    }

    /// The function that is declared from `start` on, or `None` if that declares variables.
    pub(super) fn function_from(&self, start: usize) -> Option<FunctionParts> {
        let parameters = self.parameters_from(start)?;
        Some(FunctionParts {
            parameters,
            body: self.body_after(self.closing(parameters)),
        })
    }

    fn parameters_from(&self, mut index: usize) -> Option<usize> {
        loop {
            match self.word(index) {
                "" | ";" | "=" | "{" | "," => return None,
                "[" if self.word(index + 1) != "[" => return None,
                "[" => index = self.closing(index),
                "<" => index = self.closing_angle(index),
                "operator" => {
                    // In `operator()(...)` the first pair is the name.
                    let after_name = index + 2;
                    return (after_name..self.tokens.len()).find(|&at| self.word(at) == "(");
                }
                "(" if PARENTHESISED_SPECIFIERS.contains(&self.word_before(index)) => {
                    index = self.closing(index);
                }
                "(" if matches!(self.word(index + 1), "*" | "&") => return None,
                "(" => return Some(index),
                _ => {}
            }
            index += 1;
        }
    }

    /// The body that follows a parameter list, past any qualifiers, result type and member initialisers.
    fn body_after(&self, parameters_end: usize) -> Option<usize> {
        let mut index = parameters_end + 1;
        let mut is_in_initializers = false;
        loop {
            match self.word(index) {
                "" | ";" | "=" | "}" => return None,
                ":" => is_in_initializers = true,
                "(" | "[" => index = self.closing(index),
                "{" if is_in_initializers
                    && !matches!(self.word_before(index), ")" | "}" | "...") =>
                {
                    index = self.closing(index);
                }
                "{" => return Some(index),
                _ => {}
            }
            index += 1;
        }
    }

    /// Splits a list of parameters or declarators at its outermost commas.
    pub(super) fn list_items(&self, list: Range<usize>) -> Vec<Range<usize>> {
        let mut items = Vec::new();
        let mut start = list.start;
        let mut index = list.start;
        while index < list.end {
            match self.word(index) {
                "(" | "[" | "{" => index = self.closing(index),
                "<" => index = self.closing_angle(index),
                "," => {
                    items.push(start..index);
                    start = index + 1;
                }
                _ => {}
            }
            index += 1;
        }
        if start < list.end {
            items.push(start..list.end);
        }
        items
    }

    /// One item of such a list, without its `= value`.
    pub(super) fn without_initializer(&self, item: Range<usize>) -> Range<usize> {
        let mut index = item.start;
        while index < item.end && self.word(index) != "=" {
            match self.word(index) {
                "(" | "[" | "{" => index = self.closing(index),
                "<" => index = self.closing_angle(index),
                _ => {}
            }
            index += 1;
        }
        item.start..index.min(item.end)
    }

    /// The name that an item declares. `has_type` says that its type came earlier, as for the `b` of `int a, b`.
    pub(super) fn declared_name(&self, item: Range<usize>, mut has_type: bool) -> Option<usize> {
        let item = self.without_initializer(item);
        let mut name = None;
        let mut index = item.start;
        while index < item.end {
            let word = self.word(index);
            match word {
                "<" => index = self.closing_angle(index),
                "(" if name.is_none() && matches!(self.word(index + 1), "*" | "&") => {
                    return self.declared_name(self.inside(index), true);
                }
                "(" | "[" | "{" => {
                    has_type |= word == "{";
                    index = self.closing(index);
                }
                // What follows is still part of the type's name.
                "::" => {
                    has_type = false;
                    name = None;
                }
                "__attribute__" | "alignas" => index = self.closing(index + 1),
                _ if !self.is_identifier(index) || QUALIFIERS.contains(&word) => {}
                _ if BUILT_IN_TYPES.contains(&word) || !has_type => {
                    has_type = true;
                    name = None;
                }
                _ => name = Some(index),
            }
            index += 1;
        }
        name
    }
}

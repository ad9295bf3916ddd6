//! Sorts a fragment into what stays outside the kernel and what goes inside.

use super::guess::{GuessedMeaning, NameGuess};
use crate::lang::Dialect;
use crate::lang::parse::Parser;
use crate::lang::token::{Token, closing, spell, split_commas, synthesize};

/// A declaration that starts with one of these stays outside the kernel.
const FILE_SCOPE_STARTS: &[&str] = &["struct", "typedef", "using", "__constant__", "__device__"];
/// A parameter of one of these types can take the thread's index.
const NUMBER_TYPES: &[&str] = &["int", "unsigned", "float", "T"];

#[derive(Default)]
pub struct FragmentParts {
    /// Whole functions, types and the like.
    pub declarations: Vec<Token>,
    pub statements: Vec<Token>,
    /// What the statements' undeclared names are taken for, as far as that is known.
    pub guesses: Vec<NameGuess>,
}

/// `parser` serves only to tell keywords from names.
pub fn split(tokens: &[Token], parser: &Parser, dialect: Dialect) -> FragmentParts {
    let mut parts = FragmentParts::default();
    let mut rest = tokens;
    while !rest.is_empty() {
        let (item, after) = rest.split_at(item_length(rest));
        // A struct's `;` comes as an item of its own.
        let ends_declaration = item[0].is(";") && parts.statements.is_empty();
        if ends_declaration || item[0].is_any(FILE_SCOPE_STARTS) || is_function(item, parser) {
            parts.declarations.extend_from_slice(item);
        } else {
            parts.statements.extend_from_slice(item);
        }
        rest = after;
    }
    if dialect == Dialect::Cuda
        && parts.statements.is_empty()
        && let Some(function) = last_device_function(&parts.declarations)
    {
        parts.statements = function.call();
        parts.guesses = function.parameters;
    }
    parts
}

/// How many tokens there are up to the first `;`, or to the end of the first braces.
fn item_length(tokens: &[Token]) -> usize {
    let last = match tokens.iter().position(|token| token.is_any(&[";", "{"])) {
        Some(open) if tokens[open].is("{") => closing(tokens, open),
        semicolon => semicolon,
    };
    last.map_or(tokens.len(), |last| last + 1)
}

/// Whether `item` is like `type name(...) {...}`, which `else if (...) {...}` is not.
fn is_function(item: &[Token], parser: &Parser) -> bool {
    let Some(body) = item.iter().position(|token| token.is("{")) else {
        return false;
    };
    let head = &item[..body];
    let Some(open) = head.iter().position(|token| token.is("(")) else {
        return false;
    };
    let [.., _result, name] = &head[..open] else {
        return false;
    };
    head[body - 1].is(")") && name.is_word() && !parser.is_reserved(&name.text)
}

/// A function that the kernel calls, because the fragment has no statements.
struct LoneFunction {
    name: Token,
    returns_value: bool,
    /// It is written for the first warp of a block alone, as the last steps of a sum are.
    is_for_one_warp: bool,
    /// Its first number is the thread's index, and the rest become the kernel's parameters.
    parameters: Vec<NameGuess>,
}

impl LoneFunction {
    fn call(&self) -> Vec<Token> {
        let result = if self.returns_value {
            "auto result = "
        } else {
            ""
        };
        let names: Vec<&str> = self
            .parameters
            .iter()
            .map(|each| each.name.as_str())
            .collect();
        let guard = if self.is_for_one_warp {
            "if (threadIdx.x < warpSize)"
        } else {
            ""
        };
        let call = format!("{guard} {result}{}({});", self.name.text, names.join(", "));
        synthesize(&call, self.name.span)
    }
}

fn last_device_function(declarations: &[Token]) -> Option<LoneFunction> {
    let start = declarations
        .iter()
        .rposition(|token| token.is("__device__"))?;
    let function = &declarations[start..];
    let open = function.iter().position(|token| token.is("("))?;
    let [.., result, name] = &function[..open] else {
        return None;
    };
    let list = &function[open + 1..closing(function, open)?];
    let is_for_one_warp = result.is("void") && list.iter().any(|token| token.is("volatile"));
    let mut parameters = Vec::new();
    let mut has_thread_index = false;
    for parameter in split_commas(list) {
        let parameter = as_kernel_parameter(parameter);
        let name = parameter
            .iter()
            .rfind(|token| token.is_word())?
            .text
            .clone();
        let meaning = if !has_thread_index && is_number(&parameter) {
            has_thread_index = true;
            if is_for_one_warp {
                GuessedMeaning::Lane
            } else {
                GuessedMeaning::ThreadIndex
            }
        } else {
            GuessedMeaning::DeclaredParameter(spell(&parameter))
        };
        parameters.push(NameGuess { name, meaning });
    }
    Some(LoneFunction {
        name: name.clone(),
        returns_value: !result.is("void"),
        is_for_one_warp,
        parameters,
    })
}

/// A kernel's parameter has no default and is no reference.
fn as_kernel_parameter(parameter: &[Token]) -> Vec<Token> {
    let before_default = parameter.iter().take_while(|token| !token.is("="));
    before_default
        .filter(|token| !token.is("&"))
        .cloned()
        .collect()
}

fn is_number(parameter: &[Token]) -> bool {
    parameter.iter().all(Token::is_word) && parameter.iter().any(|word| word.is_any(NUMBER_TYPES))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::lex;

    fn parts(text: &str) -> FragmentParts {
        split(&lex(text, 0, 0), &Parser::new(Dialect::Cuda), Dialect::Cuda)
    }

    #[test]
    fn functions_and_types_stay_outside_the_kernel() {
        let parts = parts("struct P { int x; }; if (a) { b; } else if (c) { d; } int f() { e; } g");
        assert_eq!(
            spell(&parts.declarations),
            "struct P { int x; }; int f() { e; }"
        );
        assert_eq!(
            spell(&parts.statements),
            "if (a) { b; } else if (c) { d; } g"
        );
    }

    #[test]
    fn a_lone_device_function_is_called_with_the_threads_index() {
        let parts = parts("__device__ float f(float* a, int i, int& n, int k = 3) { }");
        assert_eq!(spell(&parts.statements), "auto result = f(a, i, n, k);");
        assert_eq!(parts.guesses[1].meaning, GuessedMeaning::ThreadIndex);
        let by_value = GuessedMeaning::DeclaredParameter("int n".into());
        assert_eq!(parts.guesses[2].meaning, by_value);
    }
}

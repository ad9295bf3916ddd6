//! Declares what a whole kernel uses and its file leaves out, as one that is quoted without its surroundings does.

use super::gaps::{DOTS, KernelExtent, kernel_extents};
use super::guess::{GuessedMeaning, NameGuess};
use super::usage;
use super::wrapper::{Declarations, respell};
use crate::lang::Dialect;
use crate::lang::builtins::common_names;
use crate::lang::scalar::Scalar;
use crate::lang::token::{Name, Token, synthesize};
use crate::source::closest;

/// A name that follows one of these and comes before a `*` is a type.
const QUALIFIERS: &[&str] = &[
    "const",
    "volatile",
    "global",
    "__global",
    "local",
    "__local",
    "constant",
    "__constant",
    ";",
    "{",
];
/// A type whose name holds one of these is taken for `int`.
const INTEGER_WORDS: &[&str] = &["int", "index", "idx", "size", "count", "key"];

#[derive(Default)]
pub struct Completion {
    guesses: Vec<NameGuess>,
    /// The kernel's list of parameters has `...` among them.
    drops_dots: bool,
}

/// A file in which one kernel did not compile.
pub struct Incomplete<'a> {
    pub tokens: &'a [Token],
    pub dialect: Dialect,
    pub kernel: &'a str,
    pub undeclared: &'a [Name],
    /// It includes headers of its own, so only a macro may be missing: one that its build defines.
    pub has_headers: bool,
}

impl Completion {
    /// A clause for each guess.
    pub fn meanings(&self) -> Vec<String> {
        let dots = self
            .drops_dots
            .then(|| "the `...` stands for parameters that are left out".into());
        dots.into_iter()
            .chain(self.guesses.iter().map(ToString::to_string))
            .collect()
    }

    /// Whether a guess gives the kernel a parameter of this name.
    pub fn adds(&self, name: &str) -> bool {
        self.guesses.iter().any(|guess| guess.name == name)
    }

    pub fn guesses_names(&self) -> bool {
        !self.guesses.is_empty()
    }

    /// Guesses at more of what is missing. It is false if there is nothing more to guess.
    pub fn extend(&mut self, file: &Incomplete) -> bool {
        let Some(kernel) = find_kernel(file.tokens, file.kernel) else {
            return false;
        };
        let head = &file.tokens[kernel.start..kernel.open];
        if !self.drops_dots && head.iter().any(|token| token.is_any(DOTS)) {
            self.drops_dots = true;
            return true;
        }
        let mut more: Vec<NameGuess> = Vec::new();
        for name in file.undeclared {
            if !self.adds(name) && more.iter().all(|guess| guess.name != *name) {
                more.extend(file.meaning(name, &kernel).map(|meaning| NameGuess {
                    name: name.clone(),
                    meaning,
                }));
            }
        }
        // A variable whose type or length was missing seems undeclared too.
        if more.iter().any(NameGuess::is_constant) {
            more.retain(NameGuess::is_constant);
        }
        let has_more = !more.is_empty();
        self.guesses.append(&mut more);
        has_more
    }

    /// The file with the guesses declared in `kernel`.
    pub fn apply(&self, tokens: Vec<Token>, kernel: &str, dialect: Dialect) -> Vec<Token> {
        let Some(extent) = find_kernel(&tokens, kernel) else {
            return tokens;
        };
        let variables = self.guesses.iter().filter(|guess| !guess.is_constant());
        let declarations = Declarations::of(variables, dialect);
        let span = tokens[extent.open].span;
        let mut head = without_dots(&tokens[extent.start..extent.open]);
        if let Some(close) = head.iter().rposition(|token| token.is(")"))
            && !declarations.parameters.is_empty()
        {
            let is_void = head[close - 1].is("void");
            let comma = if is_void || head[close - 1].is("(") {
                ""
            } else {
                ","
            };
            let added = format!("{comma} {}", declarations.parameters.join(", "));
            head.splice(
                close - usize::from(is_void)..close,
                synthesize(&added, span),
            );
        }

        let mut completed = declarations.types();
        completed.extend_from_slice(&tokens[..extent.start]);
        completed.extend(head);
        completed.push(tokens[extent.open].clone());
        completed.extend(declarations.locals());
        for token in &tokens[extent.open + 1..extent.close] {
            completed.extend(respell(token, &self.guesses));
        }
        completed.extend_from_slice(&tokens[extent.close..]);
        completed
            .into_iter()
            .flat_map(|token| self.expand(token))
            .collect()
    }

    /// A constant or a type takes the place of its name, as a macro would.
    fn expand(&self, token: Token) -> Vec<Token> {
        let guess = self.guesses.iter().find(|guess| guess.name == token.text);
        let text = match guess.map(|guess| &guess.meaning) {
            Some(GuessedMeaning::Constant(value)) => value.to_string(),
            Some(GuessedMeaning::FullMask) => format!("{}u", u32::MAX),
            Some(GuessedMeaning::Type(scalar)) => scalar.name().into(),
            _ => return vec![token],
        };
        synthesize(&text, token.span)
    }
}

fn find_kernel(tokens: &[Token], name: &str) -> Option<KernelExtent> {
    let is_named = |pair: &[Token]| pair[0].is(name) && pair[1].is("(");
    kernel_extents(tokens).find(|kernel| tokens[kernel.start..kernel.open].windows(2).any(is_named))
}

/// A list of parameters without `...`, and without the comma that goes with it.
fn without_dots(head: &[Token]) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::new();
    for token in head.iter().filter(|token| !token.is_any(DOTS)) {
        let follows = |texts: &[&str]| kept.last().is_some_and(|last| last.is_any(texts));
        if token.is(",") && follows(&["(", ","]) {
            continue;
        }
        if token.is(")") && follows(&[","]) {
            kept.pop();
        }
        kept.push(token.clone());
    }
    kept
}

impl Incomplete<'_> {
    fn meaning(&self, name: &Name, kernel: &KernelExtent) -> Option<GuessedMeaning> {
        let is_macro = !name.contains(char::is_lowercase);
        let own = &self.tokens[kernel.start..=kernel.close];
        let is_blank_to_fill = ["FIXME", "TODO"].iter().any(|blank| name.contains(blank));
        if is_blank_to_fill || (self.has_headers && !is_macro) || self.is_slip(name, own) {
            return None;
        }
        if self.is_type(name, kernel) {
            let lowercase = name.to_lowercase();
            let is_integer = INTEGER_WORDS.iter().any(|word| lowercase.contains(word));
            return Some(GuessedMeaning::Type(if is_integer {
                Scalar::I32
            } else {
                Scalar::F32
            }));
        }
        let uses = |tokens: &[Token]| tokens.iter().filter(|token| token.is(name)).count();
        let in_file = usage::guess(name, self.tokens, self.dialect)?;
        // The file's other kernels may have blocks of another rank.
        if in_file.meaning == usage::block_side(self.tokens) {
            return Some(usage::block_side(own));
        }
        if in_file.is_constant() {
            return Some(in_file.meaning);
        }
        // No parameter reaches the other functions.
        if is_macro && uses(self.tokens) > uses(own) && in_file.meaning != GuessedMeaning::Work {
            return Some(usage::block_side(own));
        }
        let meaning = usage::guess(name, own, self.dialect)?.meaning;
        // These are the names of libraries' functions, which do more than some work.
        let is_library =
            name.starts_with(['_']) || name.starts_with("cu") || name.starts_with("atomic");
        (meaning != GuessedMeaning::Work || !(is_library || is_macro)).then_some(meaning)
    }

    /// A name that is misspelt, or used outside its scope, is a mistake and not an omission.
    fn is_slip(&self, name: &str, kernel: &[Token]) -> bool {
        let is_declaration = |pair: &[Token]| {
            pair[0].is_word() && pair[1].is(name) && !pair[0].is_any(&["return", "else", "case"])
        };
        let is_declared_elsewhere = kernel
            .windows(3)
            .any(|three| is_declaration(&three[..2]) && three[2].is_any(&["=", ";", ","]));
        let built_in = common_names(self.dialect);
        let words = self.tokens.iter().filter(|token| token.is_word());
        let declared = words
            .filter(|word| !self.undeclared.contains(&word.text))
            .map(|word| word.text.as_str());
        let known = declared.chain(built_in.iter().map(String::as_str));
        // A macro's name often differs from a variable's only by its case.
        let is_macro = name.len() > 1 && !name.contains(char::is_lowercase);
        is_declared_elsewhere || (!is_macro && closest(name, known).is_some())
    }

    fn is_type(&self, name: &str, kernel: &KernelExtent) -> bool {
        self.tokens.windows(3).enumerate().any(|(at, three)| {
            let starts_parameter =
                (kernel.start..kernel.open).contains(&at) && three[0].is_any(&["(", ","]);
            let is_pointee = three[2].is("*") && (starts_parameter || three[0].is_any(QUALIFIERS));
            three[1].is(name) && (three[2].is_word() || is_pointee)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::{lex, spell};

    /// The text with all that is guessed for these names, and with no spaces.
    fn completed(text: &str, undeclared: &[&str]) -> String {
        let tokens = lex(text, 0, 0);
        let undeclared: Vec<Name> = undeclared.iter().map(|&name| name.into()).collect();
        let file = Incomplete {
            tokens: &tokens,
            dialect: Dialect::Cuda,
            kernel: "k",
            undeclared: &undeclared,
            has_headers: false,
        };
        let mut completion = Completion::default();
        while completion.extend(&file) {}
        spell(&completion.apply(tokens.clone(), "k", Dialect::Cuda)).replace(' ', "")
    }

    #[test]
    fn macros_and_types_are_replaced_and_numbers_become_parameters() {
        let text = "__global__ void k(real_t* x, ...) { int s[2 * SIDE]; x[n] = 0; }";
        let expected = "__global__voidk(float*x,intn){ints[2*64];x[n]=0;}";
        assert_eq!(completed(text, &["real_t", "SIDE", "n"]), expected);
    }

    #[test]
    fn a_slip_is_left_to_be_an_error() {
        let text = "__global__ void k(int total) { { int j = 0; } totl = j + threadidx.x; }";
        assert_eq!(
            completed(text, &["totl", "j", "threadidx"]),
            text.replace(' ', "")
        );
    }
}

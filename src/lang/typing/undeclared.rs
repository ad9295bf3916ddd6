//! Gathers what may explain a name that nothing declares.

use super::Typer;
use super::error::{TypeError, UndeclaredName, already_reported, syntax_error, unsupported};
use crate::lang::builtins::{self, LIBRARY_PREFIX};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::syntax::untagged;
use crate::lang::token::Name;
use crate::lang::translation::Translation;
use crate::lang::unsupported::Unsupported;
use crate::source::{Span, closest};

/// Looking for a similar name is slow, so after this many uses of undeclared names no more are explained.
const MAX_EXPLAINED: usize = 200;
const OFTEN_MISSPELT_KEYWORDS: &[&str] = &[
    "float", "double", "int", "char", "unsigned", "return", "const",
];

/// What the preprocessor knows of the machine, and what helps to explain an undeclared name.
#[derive(Clone, Default)]
pub struct PreprocessorFacts {
    pub macros: Vec<Name>,
    pub missing_headers: Vec<String>,
    pub cuda_arch: Option<u32>,
    /// Whether the file is part of a program that the host's compiler builds too.
    pub is_whole_program: bool,
}

impl Typer {
    /// The syntax error in a declaration that may have been that of `name`.
    pub(super) fn invalid_declaration(&self, name: &str) -> Option<Spanned<TypeError>> {
        Some(syntax_error(&self.invalid.get(name)?.error))
    }

    /// The error for a use of `name`, which nothing declares.
    pub(super) fn undeclared_name(&mut self, name: &str, span: Span) -> Spanned<TypeError> {
        if let Some(error) = self.invalid_declaration(name) {
            return error;
        }
        if let Some(feature) = Unsupported::from_identifier(name) {
            return unsupported(feature, span);
        }
        let name = Name::from(name);
        let is_explained =
            self.undeclared.len() >= MAX_EXPLAINED || self.undeclared.contains(&name);
        self.undeclared.push(name.clone());
        if is_explained && !self.errors.is_empty() {
            return already_reported();
        }
        let facts = UndeclaredName {
            translation: Translation::of(&name, self.program.dialect),
            similar: self.similar_name(&name),
            missing_headers: self.preprocessor.missing_headers.clone(),
            name,
        };
        TypeError::Undeclared(facts).at(span)
    }

    /// The visible name that `name` most likely misspells.
    fn similar_name(&self, name: &str) -> Option<Name> {
        let scopes = self.enclosing_scopes(self.scope);
        let declared = scopes.flat_map(|scope| self.scopes[scope].names.keys());
        let builtins = builtins::common_names(self.program.dialect);
        let candidates = (declared.map(|name| untagged(name)))
            .chain(self.preprocessor.macros.iter().map(Name::as_str))
            .chain(builtins.iter().map(String::as_str))
            .chain(OFTEN_MISSPELT_KEYWORDS.iter().copied())
            .filter(|name| !name.starts_with(LIBRARY_PREFIX));
        closest(name, candidates).map(Name::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::errors_in;

    fn remedies(body: &str) -> Vec<String> {
        let errors = errors_in("", body);
        errors
            .iter()
            .flat_map(|error| error.describe().help)
            .collect()
    }

    #[test]
    fn a_misspelling_is_matched_with_variables_built_ins_and_keywords() {
        assert_eq!(remedies("int total; totl++;"), ["did you mean `total`?"]);
        assert_eq!(remedies("atomicAd(x, 1);"), ["did you mean `atomicAdd`?"]);
        assert_eq!(remedies("flaot y;"), ["did you mean `float`?"]);
    }

    #[test]
    fn a_name_is_explained_once_however_often_it_is_used() {
        let remedy = "if the build defines it, pass `-D TILE=VALUE`";
        assert_eq!(remedies("x[0] = TILE; x[1] = TILE;"), [remedy]);
    }
}

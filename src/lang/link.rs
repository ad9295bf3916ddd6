//! Finds the bodies of the functions that a file only declares, in the files beside it.

use std::path::{Path, PathBuf};

use super::Dialect;
use super::cause::{ErrorCause, Spanned, explain};
use super::library::ParsedFile;
use super::prelude::Compilation;
use super::preprocess::{MacroTable, Preprocessor};
use super::token::{Name, Token, closing, lex};
use crate::source::Diagnostic;

/// A function's body was taken from another file.
#[derive(Clone, Debug, PartialEq)]
pub struct BorrowedBody {
    function: Name,
    file: String,
}

impl ErrorCause for BorrowedBody {
    fn describe(&self) -> Diagnostic {
        let BorrowedBody { function, file } = self;
        let message =
            format!("`{function}` has no body in this file, so the one in `{file}` is used");
        explain(message, "to use another, `#include` the file that has it").warning()
    }
}

#[derive(Clone)]
pub struct Linker {
    /// `None` for a text that may read no files.
    pub folder: Option<PathBuf>,
    pub compilation: Compilation,
    /// The macros that the library's parts see.
    pub core_macros: MacroTable,
    /// The macros that each file starts with.
    pub first_macros: MacroTable,
}

impl Linker {
    /// Adds to `parsed` each file that is alone in defining a function that it lacks. `tokens` are its own.
    pub fn link(
        &self,
        tokens: &[Token],
        preprocessor: &mut Preprocessor,
        parsed: &mut ParsedFile,
    ) -> Vec<Spanned<BorrowedBody>> {
        let mut borrowed = Vec::new();
        let Some(folder) = self
            .folder
            .as_deref()
            .filter(|_| !parsed.typer.bodiless_functions().is_empty())
        else {
            return borrowed;
        };
        let mut unlinked =
            preprocessor.unread_files(folder, |path| self.may_hold_device_code(path));

        let mut earlier = tokens.to_vec();

        // A file that is added may lack bodies of its own.
        while let Some((index, function)) = next_to_link(&unlinked, parsed) {
            let (path, _) = unlinked.remove(index);
            let Some(tokens) = preprocessor.run_beside(&path, self.first_macros.clone()) else {
                continue;
            };
            let parts = self.compilation.read_parts(
                &tokens,
                &earlier,
                preprocessor,
                self.core_macros.clone(),
            );
            earlier.extend_from_slice(&tokens);
            let library = parsed.parser.library(parts);
            let declarations = parsed.parser.translation_unit(tokens);
            parsed.typer.link(&library, &declarations);

            let file = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into();
            borrowed.push(
                BorrowedBody {
                    function: *function.cause,
                    file,
                }
                .at(function.span),
            );
        }
        borrowed
    }

    fn may_hold_device_code(&self, path: &Path) -> bool {
        let endings: &[&str] = match self.compilation.dialect {
            Dialect::Cuda => &["cu", "cuh", "h", "hpp", "inl"],
            Dialect::OpenCl => &["cl", "h"],
        };
        endings
            .iter()
            .any(|&ending| path.extension() == Some(ending.as_ref()))
    }
}

/// A function with no body that just one of `files` defines, and that file's index.
fn next_to_link(
    files: &[(PathBuf, String)],
    parsed: &ParsedFile,
) -> Option<(usize, Spanned<Name>)> {
    for function in parsed.typer.bodiless_functions() {
        let mut definers =
            (0..files.len()).filter(|&index| defines(&files[index].1, &function.cause));
        if let (Some(only), None) = (definers.next(), definers.next()) {
            return Some((only, function));
        }
    }
    None
}

/// Whether `text` has `name(...)` with a body after it.
fn defines(text: &str, name: &str) -> bool {
    if !text.contains(name) {
        return false;
    }
    let tokens = lex(text, 0, 0);
    (1..tokens.len()).any(|open| {
        let is_head = tokens[open - 1].is(name) && tokens[open].is("(");
        let next = || tokens.get(closing(&tokens, open)? + 1);
        is_head && next().is_some_and(|next| next.is_any(&["{", "const", "noexcept", ":"]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_or_a_prototype_is_no_definition() {
        assert!(defines("float twice(float (*x)[2]) { return 2; }", "twice"));
        assert!(!defines(
            "float twice(float); void f() { if (twice(1)) {} }",
            "twice"
        ));
    }
}

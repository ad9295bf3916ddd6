//! The built-in library once it is parsed, on top of which a file is parsed and its names registered.

use super::Dialect;
use super::parse::Parser;
use super::parse::syntax::Decl;
use super::token::Token;
use super::typing::{PreprocessorFacts, Typer};

pub struct Library {
    pub dialect: Dialect,
    /// It knows the library's names, and none of the user's.
    pub parser: Parser,
    declarations: Vec<Decl>,
    preprocessor: PreprocessorFacts,
}

/// A file whose names are known, and whose kernels are ready to be typed.
pub struct ParsedFile {
    pub parser: Parser,
    pub typer: Typer,
}

impl Library {
    pub fn new(dialect: Dialect, tokens: Vec<Token>, preprocessor: PreprocessorFacts) -> Library {
        let mut parser = Parser::new(dialect);
        let declarations = parser.library(tokens);
        Library {
            dialect,
            parser,
            declarations,
            preprocessor,
        }
    }

    /// Each call starts afresh, so a fragment can be tried with one set of guesses after another.
    pub fn parse_file(&self, tokens: Vec<Token>) -> ParsedFile {
        let mut parser = self.parser.clone();
        let file = parser.translation_unit(tokens);
        let preprocessor = self.preprocessor.clone();
        let typer = Typer::new(self.dialect, &self.declarations, &file, preprocessor);
        ParsedFile { parser, typer }
    }
}

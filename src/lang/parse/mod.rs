//! Recursive descent from tokens to [`syntax`].
//!
//! The parser knows of a name only whether it is a type or a template, which is all that the grammar needs. Each
//! function has its rule above it, named as in the C and C++ standards. `x,*` is a list of `x` with commas between.

mod assembly;
mod class;
mod cursor;
mod declaration;
mod declarator;
mod error;
mod expression;
mod function;
mod keyword;
mod lambda;
mod literal;
mod name;
mod name_table;
mod recovery;
mod specifiers;
mod statement;
pub mod syntax;

use std::mem;

use super::Dialect;
use super::cause::Spanned;
use super::token::{Kind, Token};
use crate::source::Span;
pub use error::ParseError;
use error::{ParseResult, WantedToken};
use name::TemplateHint;
use name_table::{NameKind, NameTable};
use syntax::{Decl, Expr, QualifiedName};

#[derive(Clone)]
pub struct Parser {
    dialect: Dialect,
    /// Whether it reads C++. That is so for CUDA, and for the built-in library in both dialects.
    is_cpp: bool,
    /// Whether a plain `long` is an `int`, as it is in a whole program on Windows. The library's never is.
    pub has_32_bit_long: bool,
    /// The last is an `End` token.
    tokens: Vec<Token>,
    /// The index of the next token.
    at: usize,
    names: NameTable,
    depth: usize,
    /// Whether it is directly inside `< >`, where `>` is no operator.
    in_template_arguments: bool,
    /// The errors that the current statement survived.
    missing_semicolons: Vec<Spanned<ParseError>>,
    anonymous_count: usize,
    function_count: usize,
}

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq)]
enum DeclContext<'a> {
    File,
    Namespace,
    /// Among the members of the struct that has this name.
    Struct(&'a str),
    Block,
}

impl Parser {
    pub fn new(dialect: Dialect) -> Parser {
        Parser {
            dialect,
            is_cpp: dialect == Dialect::Cuda,
            has_32_bit_long: false,
            tokens: Vec::new(),
            at: 0,
            names: NameTable::new(dialect),
            depth: 0,
            in_template_arguments: false,
            missing_semicolons: Vec::new(),
            anonymous_count: 0,
            function_count: 0,
        }
    }

    /// translation-unit = declaration*
    pub fn translation_unit(&mut self, tokens: Vec<Token>) -> Vec<Decl> {
        self.load(tokens, Span::default());
        self.declaration_seq(DeclContext::File)
    }

    /// Parses the built-in library, whose names the parser then knows.
    pub fn library(&mut self, tokens: Vec<Token>) -> Vec<Decl> {
        let was_cpp = mem::replace(&mut self.is_cpp, true);
        let had_32_bit_long = mem::take(&mut self.has_32_bit_long);
        let declarations = self.translation_unit(tokens);
        self.has_32_bit_long = had_32_bit_long;
        self.is_cpp = was_cpp;
        // The parser is cloned from here on, and these would be cloned with it.
        self.tokens = Vec::new();
        declarations
    }

    /// Parses all of `tokens` as one expression. An error points at `fallback` if there are none.
    pub fn whole_expression(&mut self, tokens: &[Token], fallback: Span) -> ParseResult<Expr> {
        self.load(tokens.to_vec(), fallback);
        let expression = self.expression()?;
        self.expect_end()?;
        Ok(expression)
    }

    /// Parses all of `tokens` as a kernel's name, with any template arguments.
    pub fn whole_name(&mut self, tokens: &[Token], fallback: Span) -> ParseResult<QualifiedName> {
        self.load(tokens.to_vec(), fallback);
        let name = self.qualified_name(TemplateHint::Assumed)?;
        self.expect_end()?;
        Ok(name)
    }

    /// Whether `word` is a keyword or names a type.
    pub fn is_reserved(&self, word: &str) -> bool {
        self.is_keyword(word) || self.names.kind(word).is_some_and(NameKind::is_type)
    }

    fn load(&mut self, mut tokens: Vec<Token>, fallback: Span) {
        let end = tokens.last().map_or(fallback, |last| last.span);
        tokens.push(Token::new(Kind::End, "", end));
        self.tokens = tokens;
        self.at = 0;
    }

    fn expect_end(&self) -> ParseResult<()> {
        if !self.at_end() {
            return Err(self.unexpected(WantedToken::Operator));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::lex;

    pub fn parse(dialect: Dialect, text: &str) -> Vec<Decl> {
        Parser::new(dialect).translation_unit(lex(text, 0, 0))
    }

    /// The error of the first declaration of some CUDA that does not parse.
    #[track_caller]
    pub fn first_error(text: &str) -> ParseError {
        for declaration in parse(Dialect::Cuda, text) {
            if let Decl::Invalid(invalid) = declaration {
                return (*invalid.error.cause).clone();
            }
        }
        panic!("`{text}` parses");
    }

    #[test]
    fn a_whole_expression_may_have_nothing_after_it() {
        let mut parser = Parser::new(Dialect::Cuda);
        let error = parser.whole_expression(&lex("1 2", 0, 0), Span::default());
        let message = error.unwrap_err().to_diagnostic().message;
        assert_eq!(message, "expected an operator, but found `2`");
    }
}

//! Types small pieces of source for unit tests. It leaves out the preprocessor and the library, which take the time.

use super::error::{ConstantPurpose, TypeError};
use super::{PreprocessorFacts, Typer};
use crate::lang::Dialect;
use crate::lang::parse::Parser;
use crate::lang::parse::syntax::{self, QualifiedName};
use crate::lang::token::lex;
use crate::lang::tree::{Expr, Program};
use crate::source::Span;

/// Some declarations, and the means to ask about them.
pub struct TestFile {
    parser: Parser,
    typer: Typer,
}

pub fn cuda(declarations: &str) -> TestFile {
    TestFile::new(Dialect::Cuda, declarations)
}

pub fn opencl(declarations: &str) -> TestFile {
    TestFile::new(Dialect::OpenCl, declarations)
}

/// The errors in a CUDA kernel that has this body and a parameter `int* x`.
pub(super) fn errors_in(declarations: &str, body: &str) -> Vec<TypeError> {
    let text = format!("{declarations} __global__ void k(int* x) {{ {body} }}");
    cuda(&text).errors()
}

impl TestFile {
    fn new(dialect: Dialect, text: &str) -> TestFile {
        let mut parser = Parser::new(dialect);
        let declarations = parser.translation_unit(lex(text, 0, 0));
        let typer = Typer::new(dialect, &[], &declarations, PreprocessorFacts::default());
        TestFile { parser, typer }
    }

    #[track_caller]
    fn parse(&mut self, expression: &str) -> syntax::Expr {
        let tokens = lex(expression, 0, 0);
        let parsed = self.parser.whole_expression(&tokens, Span::default());
        parsed.unwrap()
    }

    /// The typed tree of an expression, or its first error.
    #[track_caller]
    pub(super) fn expression(&mut self, expression: &str) -> Result<Expr, TypeError> {
        let syntax = self.parse(expression);
        let typed = self.typer.tentatively(|typer| typer.expression(&syntax));
        typed.map_err(|error| *error.cause)
    }

    #[track_caller]
    pub fn type_of(&mut self, expression: &str) -> String {
        self.expression(expression).unwrap().ty.to_string()
    }

    #[track_caller]
    pub(super) fn error_of(&mut self, expression: &str) -> TypeError {
        self.expression(expression).unwrap_err()
    }

    /// The value of an expression, or `None` if it is no constant. It may call host functions.
    #[track_caller]
    pub fn try_value(&mut self, expression: &str) -> Option<i128> {
        let syntax = self.parse(expression);
        self.typer.is_on_host = true;
        let purpose = ConstantPurpose::Launch;
        let value = (self.typer).tentatively(|typer| typer.integer_constant(&syntax, purpose));
        self.typer.is_on_host = false;
        match value.map_err(|error| *error.cause) {
            Ok(value) => Some(value),
            Err(TypeError::NotConstant { .. }) => None,
            Err(other) => panic!("{expression}: {other:?}"),
        }
    }

    #[track_caller]
    pub fn value(&mut self, expression: &str) -> i128 {
        self.try_value(expression).expect("it is no constant")
    }

    /// The errors in the kernel `k`.
    pub(super) fn errors(mut self) -> Vec<TypeError> {
        let name = QualifiedName::plain("k", Span::default());
        self.typer.check_kernel(&name);
        let errors = self.typer.errors.into_iter();
        errors.map(|error| *error.cause).collect()
    }

    /// The program that holds the kernel `k`.
    #[track_caller]
    pub fn program(mut self) -> Program {
        let name = QualifiedName::plain("k", Span::default());
        self.typer.kernel(&name).unwrap();
        self.typer.program
    }
}

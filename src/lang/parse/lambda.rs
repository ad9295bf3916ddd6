//! Lambdas, and GNU's statements in an expression, which are read as a lambda that is called at once.

use std::rc::Rc;

use smol_str::format_smolstr;

use super::Parser;
use super::error::ParseResult;
use super::name_table::NameKind;
use super::syntax::{
    CALL_OPERATOR, Capture, CaptureMode, Expr, ExprKind, FunctionDecl, Lambda, QualifiedName,
    Specifiers, Stmt, StmtKind, TemplateHead, TemplateParameter, TypeExpr, TypeKind, VariableDecl,
};
use crate::lang::token::Name;
use crate::lang::types::Qualifiers;
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

impl Parser {
    /// lambda-expression = "[" ("=" | "&" | capture),* "]" modifiers parameter-list? modifiers exception-specification?
    ///                     trailing-return-type? compound-statement
    pub(super) fn lambda_expression(&mut self) -> ParseResult<ExprKind> {
        let span = self.advance().span;
        self.scoped(|parser| {
            let mut default = None;
            let captures = parser.list("]", |parser| parser.capture(&mut default))?;
            let captures: Vec<Capture> = captures.into_iter().flatten().collect();
            let mut function = call_operator(span);
            parser.modifiers(&mut function.specifiers, &mut Qualifiers::default())?;
            if parser.is("(") {
                function.parameters = parser.parameter_list()?;
                function.template = invent_template(&mut function.parameters);
            }
            parser.modifiers(&mut function.specifiers, &mut Qualifiers::default())?;
            parser.exception_specification()?;
            if let Some(result) = parser.trailing_return_type()? {
                function.result = result;
            }
            // One that copies nothing needs no object, and so takes no private memory.
            let mut modes = captures.iter().map(|capture| capture.mode).chain(default);
            function.specifiers.is_static = modes.all(|mode| mode == CaptureMode::Reference);

            let start = parser.at;
            function.body = Some(parser.inside_brackets("}", Self::compound_statement)?);
            Ok(ExprKind::Lambda(Box::new(Lambda {
                default,
                captures,
                function: Rc::new(function),
                words: parser.words_since(start),
            })))
        })
    }

    /// capture = "*"? "this" | "&"? identifier ("=" assignment-expression)?
    ///
    /// A lone `=` or `&` goes to `default`. `this` is always at hand, so it is no capture.
    fn capture(&mut self, default: &mut Option<CaptureMode>) -> ParseResult<Option<Capture>> {
        if self.ahead(1).is_any(&[",", "]"]) && self.peek().is_any(&["=", "&"]) {
            let is_copy = self.advance().is("=");
            *default = Some(if is_copy {
                CaptureMode::Copy
            } else {
                CaptureMode::Reference
            });
            return Ok(None);
        }
        if self.is("*") {
            return Err(self.unsupported(Unsupported::CaptureOfObject));
        }
        if self.eat("this") {
            return Ok(None);
        }
        let mode = if self.eat("&") {
            CaptureMode::Reference
        } else {
            CaptureMode::Copy
        };
        let span = self.peek().span;
        let name = self.identifier()?;
        let itself = || {
            Expr::new(
                ExprKind::Name(QualifiedName::plain(name.clone(), span)),
                span,
            )
        };
        let value = self
            .optional("=", Self::assignment_expression)?
            .unwrap_or_else(itself);
        self.declare(&name, NameKind::Value);
        Ok(Some(Capture { name, mode, value }))
    }

    /// statement-expression = "(" compound-statement ")"
    pub(super) fn statement_expression(&mut self) -> ParseResult<ExprKind> {
        let span = self.peek().span;
        let start = self.at;
        let mut body = self.enclosed("(", Self::compound_statement, ")")?;
        let words = self.words_since(start);
        if words.iter().any(|word| word == "return") {
            self.at = start;
            return Err(self.unsupported(Unsupported::ReturnInExpression));
        }
        if let Some(Stmt { kind, span }) = body.pop() {
            let kind = match kind {
                StmtKind::Expr(value) => StmtKind::Return(Some(value)),
                other => other,
            };
            body.push(Stmt { kind, span });
        }
        let mut function = call_operator(span);
        function.specifiers.is_static = true;
        function.body = Some(body);
        let lambda = ExprKind::Lambda(Box::new(Lambda {
            default: Some(CaptureMode::Reference),
            captures: Vec::new(),
            function: Rc::new(function),
            words,
        }));
        Ok(ExprKind::Call(Expr::new(lambda, span).into(), Vec::new()))
    }

    /// The different words from the token at `start` to the last that was taken.
    fn words_since(&self, start: usize) -> Vec<Name> {
        let words = self.tokens[start..self.at]
            .iter()
            .filter(|token| token.is_word());
        let mut words: Vec<Name> = words.map(|token| token.text.clone()).collect();
        words.sort_unstable();
        words.dedup();
        words
    }
}

/// `__device__ auto operator()()`, still with no body.
fn call_operator(span: Span) -> FunctionDecl {
    FunctionDecl {
        ordinal: 0,
        name: QualifiedName::plain(CALL_OPERATOR, span),
        template: None,
        specifiers: Specifiers {
            is_device: true,
            ..Specifiers::default()
        },
        result: TypeExpr::new(TypeKind::Auto, span),
        parameters: Vec::new(),
        is_const: false,
        is_defaulted: false,
        member_initializers: Vec::new(),
        body: None,
    }
}

/// Makes a template parameter of each `auto` among `parameters`, if there are any.
fn invent_template(parameters: &mut [VariableDecl]) -> Option<TemplateHead> {
    let mut invented = Vec::new();
    for parameter in parameters.iter_mut().filter(|each| each.ty.has_auto()) {
        let name = format_smolstr!("auto {}", invented.len());
        parameter.ty = parameter.ty.with_auto_as(&name);
        invented.push(TemplateParameter {
            name,
            value_type: None,
            is_template: false,
            default: None,
        });
    }
    (!invented.is_empty()).then(|| invented.into())
}

//! Statements. A bad one becomes an error in the tree, and the parse goes on after it.

use super::item::Context;
use super::{Parsed, Parser};
use crate::lang::syntax::{Expr, Stmt, StmtKind};
use crate::lang::token::{Kind, closing, synthesize};
use crate::lang::unsupported;
use crate::source::{Diagnostic, Span};

impl Parser {
    /// block = "{" statement* "}"
    pub(super) fn block(&mut self) -> Parsed<Vec<Stmt>> {
        self.expect("{")?;
        self.scoped(|parser| {
            let mut body = Vec::new();
            while !parser.is("}") && !parser.at_end() {
                let (start, span) = (parser.at, parser.peek().span);
                let statement = parser
                    .statement()
                    .unwrap_or_else(|error| parser.skip_statement(start, error));
                body.extend(parser.forgiven.drain(..).map(|error| Stmt {
                    kind: StmtKind::Error(error, Vec::new()),
                    span,
                }));
                body.push(statement);
            }
            parser.expect("}").map(|()| body)
        })
    }

    fn skip_statement(&mut self, start: usize, error: Diagnostic) -> Stmt {
        let failed_at = std::mem::replace(&mut self.at, start);
        let in_for = self.is("for");
        while !self.is("}") && !self.at_end() {
            if self.is("{") || in_for && self.is("(") {
                self.at = closing(&self.tokens, self.at).unwrap_or(self.at);
            }
            let last = self.advance();
            let continues = matches!(self.peek().text.as_str(), "else" | ";" | ")" | ",");
            if (last.is(";") || last.is("}")) && self.at > failed_at && !continues {
                break;
            }
        }
        let words = self.tokens[start..self.at]
            .iter()
            .filter(|token| token.is_word())
            .map(|token| token.text.clone());
        Stmt {
            kind: StmtKind::Error(error, words.collect()),
            span: self.token(start).span,
        }
    }

    fn statement(&mut self) -> Parsed<Stmt> {
        let start = self.peek().span;
        let kind = self.nested(|parser| parser.statement_kind(start))?;
        Ok(Stmt {
            kind,
            span: self.since(start),
        })
    }

    /// statement = block | if | for | while | do | switch | label | jump | declaration | expression? ";"
    fn statement_kind(&mut self, start: Span) -> Parsed<StmtKind> {
        self.attributes(&mut Default::default())?;
        let word = self.peek().text.clone();
        if matches!(
            word.as_str(),
            "if" | "for"
                | "while"
                | "do"
                | "switch"
                | "case"
                | "default"
                | "break"
                | "continue"
                | "return"
                | ";"
        ) {
            self.advance();
        }
        let kind = match word.as_str() {
            ";" => return Ok(StmtKind::Block(Vec::new())),
            "{" => return self.block().map(StmtKind::Block),
            "if" => return self.if_statement(),
            "for" => return self.scoped(|parser| parser.for_statement(start)),
            "while" => {
                let condition = Some(self.parenthesized()?);
                return Ok(StmtKind::Loop {
                    condition,
                    step: None,
                    body: self.body()?,
                    test_first: true,
                });
            }
            "switch" => {
                return Ok(StmtKind::Switch(
                    self.parenthesized()?,
                    if self.is("{") {
                        self.block()?
                    } else {
                        vec![self.statement()?, self.statement()?]
                    },
                ));
            }
            "case" | "default" => {
                let value = (word == "case").then(|| self.conditional()).transpose()?;
                return self.expect(":").map(|()| StmtKind::Case(value));
            }
            "else" => {
                return Err(Diagnostic::at(start, "this `else` has no `if`")
                    .help("look for a `;` after the `if (...)`, or missing braces"));
            }
            "do" => {
                let body = self.body()?;
                self.expect("while")?;
                StmtKind::Loop {
                    condition: Some(self.parenthesized()?),
                    step: None,
                    body,
                    test_first: false,
                }
            }
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "return" => StmtKind::Return(self.optional_expression(";")?),
            _ if self.is_name(self.at) && self.ahead(1).is(":") => {
                // A label is harmless: the `goto` is what gets refused.
                self.at += 2;
                return self.statement().map(|statement| statement.kind);
            }
            _ if self.starts_declaration() => {
                let mut declarations = Vec::new();
                return self
                    .item(&Context::Block, &mut declarations)
                    .map(|()| StmtKind::Declare(declarations));
            }
            _ => StmtKind::Expr(self.expression()?),
        };
        self.semicolon(true).map(|()| kind)
    }

    fn starts_declaration(&self) -> bool {
        let word = self.peek().text.as_str();
        let unknown_pointer = self.is_name(self.at)
            && self.class(word).is_none()
            && self.ahead(1).is("*")
            && self.ahead(2).kind == Kind::Word
            && (self.ahead(3).is(";") || self.ahead(3).is(","));
        matches!(word, "static_assert" | "_Static_assert")
            || self.cpp && matches!(word, "using" | "namespace")
            || unknown_pointer
            || self.is_type_ahead(self.at)
    }

    fn body(&mut self) -> Parsed<Box<Stmt>> {
        self.scoped(Self::statement).map(Box::new)
    }

    fn optional_expression(&mut self, end: &str) -> Parsed<Option<Expr>> {
        (!self.is(end)).then(|| self.expression()).transpose()
    }

    /// if = "if" "constexpr"? "(" expression ")" statement ("else" statement)?
    fn if_statement(&mut self) -> Parsed<StmtKind> {
        let constant = self.eat_cpp("constexpr");
        if self.is("(")
            && self.is_type_ahead(self.at + 1)
            && self.is_name(self.at + 2)
            && self.ahead(3).is("=")
        {
            return Err(unsupported::refuse(
                self.ahead(1).span,
                "a declaration inside a condition",
                "declare the variable on the line before",
            ));
        }
        let (condition, then) = (self.parenthesized()?, self.body()?);
        Ok(StmtKind::If {
            constant,
            condition,
            then,
            otherwise: self.eat("else").then(|| self.body()).transpose()?,
        })
    }

    /// for = "for" "(" statement expression? ";" expression? ")" statement
    fn for_statement(&mut self, start: Span) -> Parsed<StmtKind> {
        self.expect("(")?;
        let is_over_range = self.spell_out_range();
        let first = self.statement()?;
        let condition = self.optional_expression(";")?;
        self.expect(";")?;
        let step = self.optional_expression(")")?;
        self.expect(")")?;
        let element = is_over_range.then(|| self.statement()).transpose()?;
        let body = match (element, self.body()?) {
            (Some(element), body) => Stmt {
                span: body.span,
                kind: StmtKind::Block(vec![element, *body]),
            }
            .into(),
            (None, body) => body,
        };
        let kind = StmtKind::Loop {
            condition,
            step,
            body,
            test_first: true,
        };
        Ok(StmtKind::Block(vec![
            first,
            Stmt {
                kind,
                span: self.since(start),
            },
        ]))
    }

    /// Rewrites `(T x : array)` as a loop over an index, followed by the declaration of `x`. Whether it did.
    fn spell_out_range(&mut self) -> bool {
        let head = self.tokens[self.at..]
            .iter()
            .take(64)
            .take_while(|token| !token.is(";") && !token.is("?") && !token.is("{"));
        let colon = head
            .into_iter()
            .position(|token| token.is(":"))
            .filter(|_| self.cpp)
            .map(|colon| self.at + colon);
        let Some((colon, close)) = colon
            .zip(closing(&self.tokens, self.at - 1))
            .filter(|(colon, close)| colon < close)
        else {
            return false;
        };
        let (element, array) = (&self.tokens[self.at..colon], &self.tokens[colon + 1..close]);
        let text = |text: &str| {
            synthesize(
                text,
                self.tokens[self.at].span.to(self.tokens[close - 1].span),
            )
        };
        let spelt = [
            &text("int __index = 0; __index < __ws_count(")[..],
            array,
            &text("); __index++)"),
            element,
            &text("= ("),
            array,
            &text(")[__index];"),
        ]
        .concat();
        self.tokens.splice(self.at..=close, spelt);
        true
    }
}

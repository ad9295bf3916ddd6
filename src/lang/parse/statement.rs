//! Statements. One that does not parse becomes an error in the tree, and the parse goes on after it.

use std::mem;

use super::error::{ParseError, ParseResult};
use super::syntax::{Expr, IfStatement, LoopStatement, Specifiers, Stmt, StmtKind};
use super::{DeclContext, Parser};
use crate::lang::cause::ErrorCause;
use crate::lang::token::{closing, synthesize};
use crate::source::Span;

/// How many tokens may stand before the `:` of a range-based `for`.
const MAX_RANGE_DECLARATION: usize = 64;

impl Parser {
    /// compound-statement = "{" statement* "}"
    pub(super) fn compound_statement(&mut self) -> ParseResult<Vec<Stmt>> {
        self.expect("{")?;
        self.scoped(|parser| {
            let mut body = Vec::new();
            while !parser.is("}") && !parser.at_end() {
                parser.block_item(&mut body);
            }
            parser.expect("}")?;
            Ok(body)
        })
    }

    /// Adds the next statement to `body`, after any errors that it survived.
    fn block_item(&mut self, body: &mut Vec<Stmt>) {
        let start = self.at;
        let span = self.peek().span;
        let statement = match self.statement() {
            Ok(statement) => statement,
            Err(error) => self.recover_statement(start, error),
        };
        for error in mem::take(&mut self.missing_semicolons) {
            let words = Vec::new();
            let kind = StmtKind::Invalid { error, words };
            body.push(Stmt { kind, span });
        }
        body.push(statement);
    }

    /// statement = attribute-specifiers statement-kind
    pub(super) fn statement(&mut self) -> ParseResult<Stmt> {
        let start = self.peek().span;
        let kind = self.nested(|parser| {
            parser.attribute_specifiers(&mut Specifiers::default())?;
            parser.statement_kind(start)
        })?;
        let span = self.since(start);
        Ok(Stmt { kind, span })
    }

    /// statement-kind = ";" | compound-statement | if-statement | switch-statement | case-label | while-statement
    ///                | do-statement | for-statement | jump-statement | asm-statement | other-statement
    fn statement_kind(&mut self, start: Span) -> ParseResult<StmtKind> {
        match self.peek().text.as_str() {
            ";" => {
                self.advance();
                Ok(StmtKind::Block(Vec::new()))
            }
            "{" => self.compound_statement().map(StmtKind::Block),
            "if" => self.scoped(Self::if_statement),
            "else" => Err(ParseError::ElseWithoutIf.at(start)),
            "switch" => self.switch_statement(),
            "case" | "default" => self.case_label(),
            "while" => self.scoped(Self::while_statement),
            "do" => self.do_statement(),
            "for" => self.scoped(|parser| parser.for_statement(start)),
            "break" | "continue" | "goto" | "return" => self.jump_statement(),
            "asm" | "__asm" | "__asm__" => self.asm_statement(),
            _ => self.other_statement(),
        }
    }

    /// other-statement = identifier ":" statement | declaration | expression ";"
    fn other_statement(&mut self) -> ParseResult<StmtKind> {
        if self.at_identifier() && self.ahead(1).is(":") {
            let label = self.advance().text;
            self.advance();
            return Ok(StmtKind::Labelled(label, self.statement()?.into()));
        }
        if self.starts_declaration() {
            let mut declarations = Vec::new();
            self.declaration(DeclContext::Block, &mut declarations)?;
            return Ok(StmtKind::Declare(declarations));
        }
        let expression = self.expression()?;
        self.statement_semicolon()?;
        Ok(StmtKind::Expr(expression))
    }

    fn starts_declaration(&self) -> bool {
        // As a product, `Unknown* p;` would do nothing.
        let is_pointer_to_unknown = self.ahead(1).is("*")
            && self.ahead(2).is_word()
            && self.ahead(3).is_any(&[";", ","])
            && self.is_undeclared(self.at);
        is_pointer_to_unknown
            || self.peek().is_any(&["static_assert", "_Static_assert"])
            || (self.is_cpp && self.peek().is_any(&["using", "namespace"]))
            || self.starts_type(self.at)
    }

    /// substatement = statement
    ///
    /// It has a scope of its own, even without braces.
    fn substatement(&mut self) -> ParseResult<Box<Stmt>> {
        self.scoped(Self::statement).map(Box::new)
    }

    /// if-statement = "if" "constexpr"? condition substatement ("else" substatement)?
    fn if_statement(&mut self) -> ParseResult<StmtKind> {
        let start = self.advance().span;
        let is_constexpr = self.eat_cpp("constexpr");
        let (declaration, condition) = self.condition()?;
        let kind = StmtKind::If(IfStatement {
            is_constexpr,
            condition,
            then: self.substatement()?,
            otherwise: self.optional("else", Self::substatement)?,
        });
        let span = self.since(start);
        Ok(match declaration {
            Some(declaration) => StmtKind::Block(vec![declaration, Stmt { kind, span }]),
            None => kind,
        })
    }

    /// condition = "(" (declaration? expression | declaration-specifiers declarator "=" assignment-expression) ")"
    ///
    /// Gives the declaration that comes before the test, if there is one, and the test.
    fn condition(&mut self) -> ParseResult<(Option<Stmt>, Expr)> {
        if !self.is_cpp || !self.is("(") || !self.starts_type(self.at + 1) {
            return Ok((None, self.parenthesized_expression()?));
        }
        let close = self.closing_bracket()?;
        self.advance();
        let inside = &self.tokens[self.at..close];
        // `(T x = value)` is rewritten as `(T x = value; x)`.
        if !inside.iter().any(|token| token.is(";"))
            && let Some(pair) = inside.windows(2).find(|pair| pair[1].is("="))
        {
            let test = synthesize(&format!("; {}", pair[0].text), pair[0].span);
            self.tokens.splice(close..close, test);
        }
        let declaration = self.statement()?;
        let test = self.expression()?;
        self.expect(")")?;
        Ok((Some(declaration), test))
    }

    /// switch-statement = "switch" "(" expression ")" (compound-statement | case-label statement)
    fn switch_statement(&mut self) -> ParseResult<StmtKind> {
        self.expect("switch")?;
        let value = self.parenthesized_expression()?;
        let body = if self.is("{") {
            self.compound_statement()?
        } else {
            let label = self.statement()?;
            vec![label, self.statement()?]
        };
        Ok(StmtKind::Switch(value, body))
    }

    /// case-label = ("case" conditional-expression | "default") ":"
    fn case_label(&mut self) -> ParseResult<StmtKind> {
        let value = self.optional("case", Self::conditional_expression)?;
        if value.is_none() {
            self.expect("default")?;
        }
        self.expect(":")?;
        Ok(StmtKind::Case(value))
    }

    /// while-statement = "while" condition substatement
    fn while_statement(&mut self) -> ParseResult<StmtKind> {
        self.expect("while")?;
        let (declaration, test) = self.condition()?;
        let mut body = self.substatement()?;
        let mut condition = None;
        if let Some(declaration) = declaration {
            // The variable is made anew for each test, so the test moves into the body.
            let span = test.span;
            let leave = Stmt {
                kind: StmtKind::Break,
                span,
            };
            let kind = StmtKind::If(IfStatement {
                is_constexpr: false,
                condition: test,
                then: body,
                otherwise: Some(leave.into()),
            });
            let kind = StmtKind::Block(vec![declaration, Stmt { kind, span }]);
            body = Box::new(Stmt { kind, span });
        } else {
            condition = Some(test);
        }
        Ok(StmtKind::Loop(LoopStatement {
            condition,
            step: None,
            body,
            test_first: true,
        }))
    }

    /// do-statement = "do" substatement "while" "(" expression ")" ";"
    fn do_statement(&mut self) -> ParseResult<StmtKind> {
        self.expect("do")?;
        let body = self.substatement()?;
        self.expect("while")?;
        let condition = self.parenthesized_expression()?;
        self.statement_semicolon()?;
        Ok(StmtKind::Loop(LoopStatement {
            condition: Some(condition),
            step: None,
            body,
            test_first: false,
        }))
    }

    /// for-statement = "for" "(" (statement expression? ";" expression? | declaration ":" expression) ")" substatement
    ///
    /// It becomes a block that holds its first statement and a loop.
    fn for_statement(&mut self, start: Span) -> ParseResult<StmtKind> {
        self.expect("for")?;
        self.expect("(")?;
        let is_range_based = self.rewrite_range_based_for();
        let first = self.statement()?;
        let condition = self.expression_before(";")?;
        self.expect(";")?;
        let step = self.expression_before(")")?;
        self.expect(")")?;
        let body = if is_range_based {
            let element_declaration = self.statement()?;
            let body = self.substatement()?;
            let span = body.span;
            let kind = StmtKind::Block(vec![element_declaration, *body]);
            Box::new(Stmt { kind, span })
        } else {
            self.substatement()?
        };
        let kind = StmtKind::Loop(LoopStatement {
            condition,
            step,
            body,
            test_first: true,
        });
        let span = self.since(start);
        Ok(StmtKind::Block(vec![first, Stmt { kind, span }]))
    }

    /// Rewrites the tokens `T x : array)` as a loop over an index followed by `T x = array[index];`.
    ///
    /// Gives false, and changes nothing, for any other `for`.
    fn rewrite_range_based_for(&mut self) -> bool {
        if !self.is_cpp {
            return false;
        }
        let Some(colon) = self.range_colon() else {
            return false;
        };
        let Some(close) = closing(&self.tokens, self.at - 1) else {
            return false;
        };
        if close < colon {
            return false;
        }
        let element = &self.tokens[self.at..colon];
        let array = &self.tokens[colon + 1..close];
        let span = self.peek().span.to(self.token(close - 1).span);
        let rewritten = [
            &synthesize("int __index = 0; __index < __ws_count(", span),
            array,
            &synthesize("); __index++)", span),
            element,
            &synthesize("= (", span),
            array,
            &synthesize(")[__index];", span),
        ];
        let rewritten = rewritten.concat();
        self.tokens.splice(self.at..=close, rewritten);
        true
    }

    /// The index of a `:` that comes before anything else that a plain `for` could have there.
    fn range_colon(&self) -> Option<usize> {
        let mut indices = (self.at..).take(MAX_RANGE_DECLARATION);
        let first = indices.find(|&index| self.token(index).is_any(&[":", ";", "?", "{"]))?;
        self.token(first).is(":").then_some(first)
    }

    /// jump-statement = ("break" | "continue" | "goto" identifier | "return" expression?) ";"
    fn jump_statement(&mut self) -> ParseResult<StmtKind> {
        let kind = match self.advance().text.as_str() {
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "goto" => StmtKind::Goto(self.identifier()?),
            _ => StmtKind::Return(self.expression_before(";")?),
        };
        self.statement_semicolon()?;
        Ok(kind)
    }

    /// An expression, unless `end` comes at once.
    fn expression_before(&mut self, end: &str) -> ParseResult<Option<Expr>> {
        if self.is(end) {
            return Ok(None);
        }
        self.expression().map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::token::lex;

    fn sketch(statement: &Stmt) -> String {
        match &statement.kind {
            StmtKind::Block(body) => format!("{{{}}}", sketch_all(body)),
            StmtKind::Declare(_) => "declare".into(),
            StmtKind::Expr(_) => "expr".into(),
            StmtKind::If(branch) => match &branch.otherwise {
                Some(otherwise) => format!("if({} | {})", sketch(&branch.then), sketch(otherwise)),
                None => format!("if({})", sketch(&branch.then)),
            },
            StmtKind::Loop(repeat) => format!("loop({})", sketch(&repeat.body)),
            StmtKind::Invalid { .. } => "invalid".into(),
            other => format!("{other:?}"),
        }
    }

    fn sketch_all(statements: &[Stmt]) -> String {
        statements.iter().map(sketch).collect::<Vec<_>>().join(" ")
    }

    /// The shape of some statements of CUDA.
    fn shape(text: &str) -> String {
        let mut parser = Parser::new(Dialect::Cuda);
        parser.load(lex(&format!("{{ {text} }}"), 0, 0), Span::default());
        sketch_all(&parser.compound_statement().unwrap())
    }

    #[test]
    fn an_else_belongs_to_the_nearest_if() {
        assert_eq!(
            shape("if (a) if (b) c; else break;"),
            "if(if(expr | Break))"
        );
    }

    #[test]
    fn a_star_declares_or_multiplies_by_what_is_before_it() {
        assert_eq!(shape("typedef int T; T * p;"), "declare declare");
        assert_eq!(shape("int T; T * p;"), "declare expr");
    }

    #[test]
    fn a_range_based_for_declares_its_element_in_the_body() {
        let expected = "{declare loop({declare expr})}";
        assert_eq!(shape("for (int x : a) f(x);"), expected);
        let plain = "for (int i = a ? 0 : 1; ; ) f(i);";
        assert_eq!(shape(plain), "{declare loop(expr)}");
    }

    #[test]
    fn the_parse_goes_on_after_a_bad_statement() {
        assert_eq!(shape("a = ; b;"), "invalid expr");
        assert_eq!(shape("for (i = @; i < n; i++) { a; } b;"), "invalid expr");
        assert_eq!(shape("if (@) a; else b; c;"), "invalid expr");
    }

    #[test]
    fn a_statement_survives_a_semicolon_missing_at_its_lines_end() {
        assert_eq!(shape("int a = 1\n a++;"), "invalid declare expr");
    }
}

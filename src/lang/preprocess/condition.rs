//! Evaluates the condition of an `#if`.

use super::{Preprocessor, is_standard};
use crate::lang::Dialect;
use crate::lang::parse::Parser;
use crate::lang::scalar::{self, Scalar, Value};
use crate::lang::syntax::{Expr, ExprKind, Operator};
use crate::lang::token::{Kind, Token, closing, span_of, spell};
use crate::source::{Diagnostic, Result};

impl Preprocessor {
    pub(super) fn condition(
        &mut self,
        directive: &Token,
        tokens: &[Token],
    ) -> Result<bool, Diagnostic> {
        let span = span_of(tokens).unwrap_or(directive.span);
        // Macros may themselves expand to `defined`, so queries are answered on both sides of expansion.
        let expanded = self.expand(self.answer_queries(tokens, false))?;
        let tokens = self.answer_queries(&expanded, true);
        let expression = Parser::new(Dialect::OpenCl).whole_expression(&tokens, span)?;
        let value = evaluate(&expression).ok_or_else(|| {
            Diagnostic::at(span, "this condition is not an integer constant")
                .help("use integers, macros and `defined(NAME)`, and do not divide by zero")
        })?;
        Ok(value.is_true())
    }

    /// Replaces `defined` and `__has_include`, and with `finish` every other name, by a number.
    fn answer_queries(&self, tokens: &[Token], finish: bool) -> Vec<Token> {
        let mut output = Vec::new();
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            at += 1;
            let is_query = token.is("defined") || token.is("__has_include");
            if !(is_query || finish && token.is_word()) {
                output.push(token.clone());
                continue;
            }
            let end = match tokens.get(at) {
                Some(open) if open.is("(") => closing(tokens, at).map_or(at, |close| close + 1),
                Some(_) if is_query => at + 1,
                _ => at,
            };
            let operand = spell(&tokens[at..end]);
            let operand = operand.trim_matches(['(', ')', ' ', '<', '>', '"']);
            let holds = match token.text.as_str() {
                "defined" => self.macros.contains_key(operand),
                "__has_include" => {
                    is_standard(operand) || self.find_header(operand, None).is_some()
                }
                word => word == "true",
            };
            output.push(Token::new(
                Kind::Number,
                if holds { "1" } else { "0" },
                token.span,
            ));
            at = end;
        }
        output
    }
}

/// The preprocessor computes in 64 bits.
fn evaluate(expression: &Expr) -> Option<Value> {
    let truth = |holds: bool| Value::integer(Scalar::I64, holds.into());
    Some(match &expression.kind {
        ExprKind::Literal(value) if !value.scalar.is_float() => {
            value.to(Scalar::integer(8, value.scalar.is_signed()))
        }
        ExprKind::Prefix(symbol, operand) => {
            let value = evaluate(operand)?;
            match *symbol {
                "!" => truth(!value.is_true()),
                "-" => Value {
                    bits: value.bits.wrapping_neg(),
                    ..value
                },
                "~" => Value {
                    bits: !value.bits,
                    ..value
                },
                "+" => value,
                _ => return None,
            }
        }
        ExprKind::Conditional(test, yes, no) => {
            evaluate(if evaluate(test)?.is_true() { yes } else { no })?
        }
        ExprKind::Binary(Operator::And, a, b) => {
            truth(evaluate(a)?.is_true() && evaluate(b)?.is_true())
        }
        ExprKind::Binary(Operator::Or, a, b) => {
            truth(evaluate(a)?.is_true() || evaluate(b)?.is_true())
        }
        ExprKind::Binary(operator, a, b) => {
            let (a, b) = (evaluate(a)?, evaluate(b)?);
            let common = a.scalar.common(b.scalar);
            match *operator {
                Operator::Compare(op) => truth(scalar::compare(op, common, a.bits, b.bits)),
                Operator::Arithmetic(op) if !op.divides() || b.is_true() => {
                    let scalar = if op.is_shift() { a.scalar } else { common };
                    Value {
                        scalar,
                        bits: scalar::binary(op, scalar, a.bits, b.bits),
                    }
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

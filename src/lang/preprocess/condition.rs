//! Evaluates the condition of an `#if` or `#elif`.

use super::error::{PreprocessError, PreprocessResult};
use super::{Directive, Preprocessor};
use crate::lang::Dialect;
use crate::lang::cause::ErrorCause;
use crate::lang::parse::Parser;
use crate::lang::parse::syntax::{Expr, ExprKind, InfixOperator, PrefixOperator};
use crate::lang::scalar::{self, Scalar, UnaryOp, Value};
use crate::lang::token::{Kind, Token, closing, lex, span_of, spell};

/// The operators whose operand is a name, and not an expression.
const QUERIES: &[&str] = &["defined", "__has_include"];

impl Preprocessor {
    pub(super) fn condition(&mut self, directive: Directive) -> PreprocessResult<bool> {
        let span = span_of(directive.operands).unwrap_or(directive.name.span);
        // A query's operand must not be expanded, but a macro may expand to another query.
        let tokens = self.replace_names(directive.operands, |token| token.is_any(QUERIES));
        let tokens = self.expand(tokens)?;
        let tokens = self.replace_names(&spell_operators(tokens), Token::is_word);

        let expression = Parser::new(Dialect::OpenCl)
            .whole_expression(&tokens, span)
            .map_err(|error| error.map(PreprocessError::ConditionSyntax))?;
        match evaluate(&expression) {
            Some(value) => Ok(value.is_true()),
            None => Err(PreprocessError::ConditionNotInteger.at(span)),
        }
    }

    /// Puts 1 or 0 in the place of each name that passes `is_replaced`, and of its operand.
    fn replace_names(&self, tokens: &[Token], is_replaced: fn(&Token) -> bool) -> Vec<Token> {
        let mut output = Vec::new();
        let mut rest = tokens;
        while let Some((token, after)) = rest.split_first() {
            if !is_replaced(token) {
                output.push(token.clone());
                rest = after;
                continue;
            }
            let (operand, after) = after.split_at(operand_length(token, after));
            let digit = if self.holds(token, operand) { "1" } else { "0" };
            output.push(Token::new(Kind::Number, digit, token.span));
            rest = after;
        }
        output
    }

    /// As in C, a name that is no query and no macro is false.
    fn holds(&self, name: &Token, operand: &[Token]) -> bool {
        let operand = spell(operand);
        let operand = operand.trim_matches(['(', ')', ' ', '<', '>', '"']);
        match name.text.as_str() {
            "defined" => self.macros.contains_key(operand),
            "__has_include" => self.headers.exists(operand),
            other => other == "true",
        }
    }
}

/// Turns C++'s `not`, `and` and `or` into their symbols, so that they are not taken for names.
fn spell_operators(mut tokens: Vec<Token>) -> Vec<Token> {
    for token in &mut tokens {
        let symbol = match token.text.as_str() {
            "not" => "!",
            "and" => "&&",
            "or" => "||",
            _ => continue,
        };
        *token = lex(symbol, token.span.file, token.span.start).remove(0);
    }
    tokens
}

/// How many of the tokens after `name` belong to it. An unknown `__has_feature(x)` takes its parentheses too.
fn operand_length(name: &Token, after: &[Token]) -> usize {
    match after.first() {
        Some(next) if next.is("(") => closing(after, 0).map_or(0, |close| close + 1),
        Some(_) if name.is_any(QUERIES) => 1,
        _ => 0,
    }
}

/// The preprocessor computes in 64 bits. `None` for what is no integer constant.
fn evaluate(expression: &Expr) -> Option<Value> {
    match &expression.kind {
        ExprKind::Literal(value) if !value.scalar.is_float() => {
            Some(value.to(Scalar::integer(8, value.scalar.is_signed())))
        }
        ExprKind::Prefix(operator, operand) => prefix(*operator, evaluate(operand)?),
        ExprKind::Infix(operator, left, right) => infix(*operator, evaluate(left)?, right),
        ExprKind::Conditional(condition, then, otherwise) => {
            let is_true = evaluate(condition)?.is_true();
            evaluate(if is_true { then } else { otherwise })
        }
        _ => None,
    }
}

fn prefix(operator: PrefixOperator, operand: Value) -> Option<Value> {
    let op = match operator {
        PrefixOperator::Plus => return Some(operand),
        PrefixOperator::Not => return Some(truth(!operand.is_true())),
        PrefixOperator::Minus => UnaryOp::Negate,
        PrefixOperator::Complement => UnaryOp::Complement,
        PrefixOperator::Deref | PrefixOperator::AddressOf => return None,
    };
    let bits = scalar::unary(op, operand.scalar, operand.bits);
    Some(Value { bits, ..operand })
}

/// `right` is evaluated only if it is needed.
fn infix(operator: InfixOperator, left: Value, right: &Expr) -> Option<Value> {
    match operator {
        InfixOperator::And => Some(truth(left.is_true() && evaluate(right)?.is_true())),
        InfixOperator::Or => Some(truth(left.is_true() || evaluate(right)?.is_true())),
        InfixOperator::Compare(op) => {
            let right = evaluate(right)?;
            let common = left.scalar.common(right.scalar);
            Some(truth(scalar::compare(op, common, left.bits, right.bits)))
        }
        InfixOperator::Arithmetic(op) => {
            let right = evaluate(right)?;
            if op.divides() && right.is_integer_zero() {
                return None;
            }
            let scalar = if op.is_shift() {
                left.scalar
            } else {
                left.scalar.common(right.scalar)
            };
            let bits = scalar::binary(op, scalar, left.bits, right.bits);
            Some(Value { scalar, bits })
        }
        InfixOperator::Comma => None,
    }
}

fn truth(holds: bool) -> Value {
    Value::integer(Scalar::I64, holds.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::preprocess::tests::{errors, output};

    fn holds(condition: &str) -> bool {
        let macros = "#define ZERO 0\n#define HAS_ZERO defined(__has_nothing) || 1";
        output(&format!("{macros}\n#if {condition}\nyes\n#endif")) == "yes"
    }

    #[test]
    fn arithmetic_is_in_64_bits_with_cs_signedness() {
        assert!(holds("1 << 40 > 1 << 31"));
        assert!(holds("-1 < 0 && -1 > 0u"));
        assert!(holds("~0 == -1 && 7 % 4 == 3"));
    }

    #[test]
    fn defined_sees_the_name_and_not_its_expansion() {
        assert!(holds("defined ZERO && defined(ZERO) && !ZERO"));
        assert!(holds("HAS_ZERO"));
    }

    #[test]
    fn an_unknown_name_is_false_even_with_arguments() {
        assert!(!holds("UNKNOWN"));
        assert!(!holds("__has_feature(a + b)"));
        assert!(holds("true"));
    }

    #[test]
    fn a_standard_header_always_exists() {
        assert!(holds("__has_include(<stdio.h>)"));
        assert!(!holds("__has_include(\"mine.h\")"));
    }

    #[test]
    fn only_an_evaluated_division_by_zero_is_an_error() {
        assert!(holds("1 || 1 / 0"));
        assert!(holds("ZERO ? 1 / 0 : 1"));
        let expected = [PreprocessError::ConditionNotInteger];
        assert_eq!(errors("#if 1 / 0\n#endif"), expected);
        assert_eq!(errors("#if 1.5\n#endif"), expected);
    }
}

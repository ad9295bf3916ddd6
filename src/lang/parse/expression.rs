//! Expressions. Infix operators are parsed by precedence climbing.

use super::error::{MAX_NESTING, ParseError, ParseResult, WantedToken};
use super::name::TemplateHint;
use super::name_table::NameKind;
use super::syntax::{
    Designator, Expr, ExprKind, InfixOperator, InitializerClause, PrefixOperator, TypeExpr,
    TypeKind, TypeTrait, UnqualifiedName,
};
use super::{Parser, literal};
use crate::lang::Dialect;
use crate::lang::cause::ErrorCause;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, Value};
use crate::lang::token::{Kind, Token, closing, split_commas};
use crate::lang::types::Nominal;
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

/// The tallest expression that later passes are asked to recurse over.
const MAX_HEIGHT: usize = 4 * MAX_NESTING;

/// How tightly an infix operator binds, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Conditional,
    LogicalOr,
    LogicalAnd,
    InclusiveOr,
    ExclusiveOr,
    And,
    Equality,
    Relational,
    Shift,
    Additive,
    Multiplicative,
}

fn infix_operator(symbol: &str) -> Option<(InfixOperator, Precedence)> {
    use InfixOperator::{Arithmetic, Compare};
    Some(match symbol {
        "||" | "or" => (InfixOperator::Or, Precedence::LogicalOr),
        "&&" | "and" => (InfixOperator::And, Precedence::LogicalAnd),
        "|" => (Arithmetic(BinaryOp::Or), Precedence::InclusiveOr),
        "^" => (Arithmetic(BinaryOp::Xor), Precedence::ExclusiveOr),
        "&" => (Arithmetic(BinaryOp::And), Precedence::And),
        "==" => (Compare(CompareOp::Equal), Precedence::Equality),
        "!=" => (Compare(CompareOp::NotEqual), Precedence::Equality),
        "<" => (Compare(CompareOp::Less), Precedence::Relational),
        "<=" => (Compare(CompareOp::LessOrEqual), Precedence::Relational),
        ">" => (Compare(CompareOp::Greater), Precedence::Relational),
        ">=" => (Compare(CompareOp::GreaterOrEqual), Precedence::Relational),
        "<<" => (Arithmetic(BinaryOp::ShiftLeft), Precedence::Shift),
        ">>" => (Arithmetic(BinaryOp::ShiftRight), Precedence::Shift),
        "+" => (Arithmetic(BinaryOp::Add), Precedence::Additive),
        "-" => (Arithmetic(BinaryOp::Subtract), Precedence::Additive),
        "*" => (Arithmetic(BinaryOp::Multiply), Precedence::Multiplicative),
        "/" => (Arithmetic(BinaryOp::Divide), Precedence::Multiplicative),
        "%" => (Arithmetic(BinaryOp::Remainder), Precedence::Multiplicative),
        _ => return None,
    })
}

/// The `+` of `+=`.
fn compound_assignment_operator(symbol: &str) -> Option<BinaryOp> {
    match infix_operator(symbol.strip_suffix('=')?)? {
        (InfixOperator::Arithmetic(op), _) => Some(op),
        _ => None,
    }
}

impl Parser {
    /// The expression that runs from `start` to the last token taken.
    fn finish_expression(&self, kind: ExprKind, start: Span) -> ParseResult<Expr> {
        let expression = Expr::new(kind, self.since(start));
        if expression.height > MAX_HEIGHT {
            return Err(self.error(ParseError::TooDeep));
        }
        Ok(expression)
    }

    fn finish_infix(&self, operator: InfixOperator, left: Expr, right: Expr) -> ParseResult<Expr> {
        let start = left.span;
        self.finish_expression(ExprKind::Infix(operator, left.into(), right.into()), start)
    }

    /// expression = assignment-expression ("," assignment-expression)*
    pub(super) fn expression(&mut self) -> ParseResult<Expr> {
        let mut left = self.assignment_expression()?;
        while self.eat(",") {
            let right = self.assignment_expression()?;
            left = self.finish_infix(InfixOperator::Comma, left, right)?;
        }
        Ok(left)
    }

    /// parenthesized-expression = "(" expression ")"
    pub(super) fn parenthesized_expression(&mut self) -> ParseResult<Expr> {
        self.enclosed("(", Self::expression, ")")
    }

    /// argument-list = "(" assignment-expression,* ")"
    pub(super) fn argument_list(&mut self) -> ParseResult<Vec<Expr>> {
        self.expect("(")?;
        self.list(")", Self::assignment_expression)
    }

    /// assignment-expression = braced-init-list | conditional-expression (assignment-operator assignment-expression)?
    pub(super) fn assignment_expression(&mut self) -> ParseResult<Expr> {
        if self.is("{") {
            return self.nested(Self::braced_init_list);
        }
        let target = self.conditional_expression()?;
        let op = compound_assignment_operator(&self.peek().text);
        if op.is_none() && !self.is("=") {
            return Ok(target);
        }
        self.advance();
        let value = self.nested(Self::assignment_expression)?;
        let start = target.span;
        self.finish_expression(ExprKind::Assign(op, target.into(), value.into()), start)
    }

    /// braced-init-list = "{" initializer-clause,* "}"
    fn braced_init_list(&mut self) -> ParseResult<Expr> {
        let start = self.advance().span;
        let clauses = self.list("}", Self::initializer_clause)?;
        self.finish_expression(ExprKind::Braces(clauses), start)
    }

    /// initializer-clause = (("." identifier | "[" conditional-expression "]") "=")? assignment-expression
    fn initializer_clause(&mut self) -> ParseResult<InitializerClause> {
        let mut designator = None;
        if self.eat(".") {
            designator = Some(Designator::Field(self.identifier()?));
        } else if self.is("[") && self.starts_index_designator() {
            let index = self.enclosed("[", Self::conditional_expression, "]")?;
            designator = Some(Designator::Index(index));
        }
        if designator.is_some() {
            self.expect("=")?;
        }
        let value = self.assignment_expression()?;
        Ok(InitializerClause { designator, value })
    }

    /// Tells `[2] =` from a lambda.
    fn starts_index_designator(&self) -> bool {
        closing(&self.tokens, self.at)
            .is_none_or(|close| !self.token(close + 1).is_any(&["(", "{"]))
    }

    /// conditional-expression = infix-expression ("?" expression ":" assignment-expression)?
    pub(super) fn conditional_expression(&mut self) -> ParseResult<Expr> {
        let condition = self.infix_expression(Precedence::Conditional)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::assignment_expression)?;
        let start = condition.span;
        let kind = ExprKind::Conditional(condition.into(), then.into(), otherwise.into());
        self.finish_expression(kind, start)
    }

    /// infix-expression = unary-expression (infix-operator infix-expression)*
    ///
    /// It takes only the operators that bind tighter than `floor`.
    fn infix_expression(&mut self, floor: Precedence) -> ParseResult<Expr> {
        let mut left = self.nested(Self::unary_expression)?;
        while let Some((operator, precedence)) = infix_operator(&self.peek().text) {
            let ends_arguments = self.in_template_arguments && self.peek().is_any(&[">", ">>"]);
            if precedence <= floor || ends_arguments {
                break;
            }
            self.advance();
            let right = self.infix_expression(precedence)?;
            left = self.finish_infix(operator, left, right)?;
        }
        Ok(left)
    }

    /// unary-expression = (prefix-operator | "++" | "--") unary-expression | type-trait type-trait-operand
    ///                  | cast-expression | primary-expression postfix-operators
    fn unary_expression(&mut self) -> ParseResult<Expr> {
        let start = self.peek().span;
        let kind = if let Some(operator) = self.peek_prefix_operator() {
            self.advance();
            ExprKind::Prefix(operator, self.unary_operand()?)
        } else if let Ok(operator) = self.peek().text.parse() {
            self.advance();
            ExprKind::Increment {
                operator,
                operand: self.unary_operand()?,
                is_postfix: false,
            }
        } else if let Ok(type_trait) = self.peek().text.parse::<TypeTrait>() {
            self.advance();
            ExprKind::TypeTrait(type_trait, self.type_trait_operand(start)?)
        } else if self.starts_parenthesized_type() {
            return self.cast_expression();
        } else {
            let primary = self.primary_expression()?;
            return self.postfix_operators(primary);
        };
        self.finish_expression(kind, start)
    }

    fn unary_operand(&mut self) -> ParseResult<Box<Expr>> {
        self.nested(Self::unary_expression).map(Box::new)
    }

    fn peek_prefix_operator(&self) -> Option<PrefixOperator> {
        if self.is_cpp && self.is("not") {
            return Some(PrefixOperator::Not);
        }
        self.peek().text.parse().ok()
    }

    fn starts_parenthesized_type(&self) -> bool {
        self.is("(") && self.starts_type(self.at + 1)
    }

    /// type-trait-operand = "(" type-name ")" | unary-expression
    fn type_trait_operand(&mut self, keyword: Span) -> ParseResult<TypeExpr> {
        if self.starts_parenthesized_type() {
            return self.enclosed("(", Self::type_name, ")");
        }
        let operand = self.unary_operand()?;
        Ok(TypeExpr::new(TypeKind::TypeOf(*operand), keyword))
    }

    /// cast-expression = "(" type-name ")" ((argument-list | braced-init-list) postfix-operators | unary-expression)
    fn cast_expression(&mut self) -> ParseResult<Expr> {
        let start = self.peek().span;
        let ty = self.enclosed("(", Self::type_name, ")")?;
        let literal = if self.starts_vector_literal(&ty) {
            ExprKind::Construct(ty, self.argument_list()?)
        } else if self.is("{") {
            ExprKind::Cast(ty, self.braced_init_list()?.into())
        } else {
            let operand = self.unary_operand()?;
            return self.finish_expression(ExprKind::Cast(ty, operand), start);
        };
        let literal = self.finish_expression(literal, start)?;
        self.postfix_operators(literal)
    }

    /// Whether the `(a, b)` of OpenCL's `(float2)(a, b)` is next, which in C would be a comma expression.
    fn starts_vector_literal(&self, ty: &TypeExpr) -> bool {
        if self.dialect != Dialect::OpenCl || ty.as_named().is_none() || !self.is("(") {
            return false;
        }
        let close = closing(&self.tokens, self.at);
        close.is_some_and(|close| split_commas(&self.tokens[self.at + 1..close]).len() > 1)
    }

    /// postfix-operators = (argument-list | "[" expression "]" | ("." | "->") member-name | "++" | "--")*
    fn postfix_operators(&mut self, mut operand: Expr) -> ParseResult<Expr> {
        loop {
            let start = operand.span;
            let kind = match self.peek().text.as_str() {
                "<<<" => return Err(self.unsupported(Unsupported::DeviceSideLaunch)),
                "(" => ExprKind::Call(operand.into(), self.argument_list()?),
                "[" => {
                    let index = self.enclosed("[", Self::expression, "]")?;
                    ExprKind::Subscript(operand.into(), index.into())
                }
                "." | "->" => ExprKind::Member {
                    object: operand.into(),
                    is_arrow: self.advance().is("->"),
                    member: self.member_name()?,
                },
                other => {
                    let Ok(operator) = other.parse() else {
                        return Ok(operand);
                    };
                    self.advance();
                    ExprKind::Increment {
                        operator,
                        operand: operand.into(),
                        is_postfix: true,
                    }
                }
            };
            operand = self.finish_expression(kind, start)?;
        }
    }

    /// member-name = identifier | unqualified-name
    fn member_name(&mut self) -> ParseResult<UnqualifiedName> {
        if self.starts_method_template() {
            return self.unqualified_name(true, TemplateHint::Assumed);
        }
        // A field may share its name with a template, and then `a.size < b` is still a comparison.
        if self.at_identifier() {
            return Ok(UnqualifiedName::plain(self.advance().text));
        }
        self.unqualified_name(true, TemplateHint::Declared)
    }

    fn starts_method_template(&self) -> bool {
        if !self.is_cpp || !self.ahead(1).is("<") {
            return false;
        }
        if self.names.member_kind(&self.peek().text) == Some(NameKind::FunctionTemplate) {
            return true;
        }
        // The method may be declared further down its struct, so `name<simple, arguments>(` counts too.
        let Some(end) = self.scan_template_arguments(self.at + 1) else {
            return false;
        };
        let is_simple =
            |token: &Token| token.is_word() || token.kind == Kind::Number || token.is(",");
        self.token(end).is("(") && self.tokens[self.at + 2..end - 1].iter().all(is_simple)
    }

    /// primary-expression = statement-expression | "(" expression ")" | literal | named-expression
    fn primary_expression(&mut self) -> ParseResult<Expr> {
        let start = self.peek().span;
        if self.is("(") && self.ahead(1).is("{") {
            let statements = self.statement_expression()?;
            return self.finish_expression(statements, start);
        }
        if self.is("(") {
            let mut inner = self.parenthesized_expression()?;
            inner.span = self.since(start);
            return Ok(inner);
        }
        let kind = match self.literal()? {
            Some(literal) => literal,
            None => self.named_expression()?,
        };
        self.finish_expression(kind, start)
    }

    /// literal = number | character-literal | string-literal+ | "true" | "false" | "nullptr"
    fn literal(&mut self) -> ParseResult<Option<ExprKind>> {
        if self.peek().kind == Kind::String {
            return Ok(Some(ExprKind::String(self.string_literals())));
        }
        if self.is_cpp && self.is("nullptr") {
            return Ok(Some(null_pointer(self.advance().span)));
        }
        let value = match self.peek().kind {
            Kind::Number => {
                let Token { text, span, .. } = self.advance();
                let is_long_long =
                    self.dialect == Dialect::Cuda && (text.contains("ll") || text.contains("LL"));
                let value = literal::number(&text)
                    .ok_or_else(|| ParseError::MalformedNumber(text).at(span))?;
                if is_long_long {
                    return Ok(Some(long_long(value, span)));
                }
                value
            }
            Kind::Character => {
                let scalar = if self.is_cpp { Scalar::I8 } else { Scalar::I32 };
                Value::integer(scalar, literal::character(&self.advance().text))
            }
            Kind::Word if self.peek().is_any(&["true", "false"]) => {
                Value::integer(Scalar::Bool, self.advance().is("true").into())
            }
            _ => return Ok(None),
        };
        Ok(Some(ExprKind::Literal(value)))
    }

    /// string-literals = string-literal*
    pub(super) fn string_literals(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            bytes.extend(literal::string(&self.advance().text));
        }
        bytes
    }

    /// named-expression = lambda-expression | named-cast | functional-cast | qualified-name
    fn named_expression(&mut self) -> ParseResult<ExprKind> {
        let token = self.peek();
        if self.is_cpp && token.is("[") {
            return self.lambda_expression();
        }
        if self.is_cpp && token.is_any(&["static_cast", "reinterpret_cast", "const_cast"]) {
            return self.named_cast();
        }
        if self.is_keyword(&token.text)
            && let Some(feature) = Unsupported::from_identifier(&token.text)
        {
            return Err(self.unsupported(feature));
        }
        if self.is_cpp && self.starts_functional_cast() {
            return self.functional_cast();
        }
        if self.at_identifier() || token.is_any(&["operator", "::"]) {
            return (self.qualified_name(TemplateHint::Declared)).map(ExprKind::Name);
        }
        Err(self.unexpected(WantedToken::Value))
    }

    /// named-cast = ("static_cast" | "reinterpret_cast" | "const_cast") "<" type-name ">" "(" expression ")"
    fn named_cast(&mut self) -> ParseResult<ExprKind> {
        self.advance();
        self.expect("<")?;
        let Some(ty) = self.list(">", Self::type_name)?.pop() else {
            return Err(self.unexpected(WantedToken::Type));
        };
        Ok(ExprKind::Cast(ty, self.parenthesized_expression()?.into()))
    }

    fn starts_functional_cast(&self) -> bool {
        if self.peek_keyword().is_some() {
            let has_operand = self.ahead(1).is_any(&["(", "{"]);
            return self.is("typename") || (has_operand && !self.is("operator"));
        }
        let kind = self.scan_name(self.at).and_then(|name| name.kind);
        kind.is_some_and(NameKind::is_type)
    }

    /// functional-cast = declaration-specifiers (braced-init-list | argument-list)
    fn functional_cast(&mut self) -> ParseResult<ExprKind> {
        let ty = self.specifier_qualifier_list()?;
        if self.is("{") {
            return Ok(ExprKind::Cast(ty, self.braced_init_list()?.into()));
        }
        Ok(ExprKind::Construct(ty, self.argument_list()?))
    }
}

/// `1LL`, as `(long long)1L`.
fn long_long(value: Value, span: Span) -> ExprKind {
    let mut ty = TypeExpr::new(TypeKind::Scalar(value.scalar), span);
    ty.qualifiers.nominal = Nominal::LongLong;
    ExprKind::Cast(ty, Expr::new(ExprKind::Literal(value), span).into())
}

/// `nullptr`, as `(void*)0`.
fn null_pointer(span: Span) -> ExprKind {
    let void = TypeExpr::new(TypeKind::Void, span);
    let pointer = TypeExpr::new(TypeKind::Pointer(void), span);
    ExprKind::Cast(pointer, Expr::int_literal(0, span).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::lex;

    /// The expression with parentheses round each operation.
    fn show(expr: &Expr) -> String {
        let show_all = |exprs: &[Expr]| exprs.iter().map(show).collect::<Vec<_>>().join(", ");
        match &expr.kind {
            ExprKind::Literal(value) => value.to_string(),
            ExprKind::Name(name) => match &name.last.arguments {
                Some(arguments) => format!("{}<{} given>", name.identifier(), arguments.len()),
                None => name.identifier().to_string(),
            },
            ExprKind::Prefix(op, a) => format!("({}{})", <&str>::from(op), show(a)),
            ExprKind::Increment { operand, .. } => format!("({}++)", show(operand)),
            ExprKind::Infix(op, a, b) => format!("({} {} {})", show(a), op.symbol(), show(b)),
            ExprKind::Assign(_, a, b) => format!("({} = {})", show(a), show(b)),
            ExprKind::Conditional(a, b, c) => format!("({} ? {} : {})", show(a), show(b), show(c)),
            ExprKind::Call(callee, arguments) => {
                format!("{}({})", show(callee), show_all(arguments))
            }
            ExprKind::Cast(_, a) => format!("cast({})", show(a)),
            ExprKind::Construct(_, arguments) => format!("construct({})", show_all(arguments)),
            other => panic!("{other:?}"),
        }
    }

    /// Parses `text` where `f` is a function template and `Box` a struct template.
    fn grouped(dialect: Dialect, text: &str) -> String {
        let mut parser = Parser::new(dialect);
        let templates = "template <class T> void f(); template <class T> struct Box {};";
        parser.library(lex(templates, 0, 0));
        let expression = parser.whole_expression(&lex(text, 0, 0), Span::default());
        show(&expression.unwrap())
    }

    fn in_cuda(text: &str) -> String {
        grouped(Dialect::Cuda, text)
    }

    #[test]
    fn operators_bind_as_in_c() {
        assert_eq!(in_cuda("a + b * c << 1"), "((a + (b * c)) << 1)");
        assert_eq!(
            in_cuda("a & b == c || d && e"),
            "((a & (b == c)) || (d && e))"
        );
        assert_eq!(in_cuda("-*p++"), "(-(*(p++)))");
        assert_eq!(in_cuda("(int)a + b"), "(cast(a) + b)");
    }

    #[test]
    fn only_assignments_and_conditionals_group_to_the_right() {
        assert_eq!(in_cuda("a - b - c"), "((a - b) - c)");
        assert_eq!(in_cuda("a = b += c"), "(a = (b = c))");
        assert_eq!(in_cuda("a ? b : c ? d : e"), "(a ? b : (c ? d : e))");
    }

    #[test]
    fn an_angle_bracket_opens_arguments_only_after_a_template() {
        assert_eq!(in_cuda("f<a>(b)"), "f<1 given>(b)");
        assert_eq!(in_cuda("g<a>(b)"), "((g < a) > b)");
        assert_eq!(in_cuda("f<(a > b), Box<Box<int>>>()"), "f<2 given>()");
    }

    #[test]
    fn only_opencl_reads_a_cast_of_a_comma_as_a_vector() {
        let vector = grouped(Dialect::OpenCl, "(int2)(a, b)");
        assert_eq!(vector, "construct(a, b)");
        assert_eq!(in_cuda("(Box<int>)(a, b)"), "cast((a , b))");
    }
}

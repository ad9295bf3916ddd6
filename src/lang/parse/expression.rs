//! Expressions, by precedence climbing.

use super::{Class, MAX_NESTING, Parsed, Parser};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, Value};
use crate::lang::syntax::{Designator, Expr, ExprKind, Measure, Operator, TypeExpr, TypeKind};
use crate::lang::token::{Kind, Token, closing, split_commas};
use crate::lang::{Dialect, literal, unsupported};
use crate::source::Span;

/// An operator, and how tightly it binds.
fn binary_operator(symbol: &str) -> Option<(Operator, u8)> {
    use Operator::{Arithmetic, Compare};
    Some(match symbol {
        "||" | "or" => (Operator::Or, 1),
        "&&" | "and" => (Operator::And, 2),
        "|" => (Arithmetic(BinaryOp::Or), 3),
        "^" => (Arithmetic(BinaryOp::Xor), 4),
        "&" => (Arithmetic(BinaryOp::And), 5),
        "==" => (Compare(CompareOp::Equal), 6),
        "!=" => (Compare(CompareOp::NotEqual), 6),
        "<" => (Compare(CompareOp::Less), 7),
        "<=" => (Compare(CompareOp::LessOrEqual), 7),
        ">" => (Compare(CompareOp::Greater), 7),
        ">=" => (Compare(CompareOp::GreaterOrEqual), 7),
        "<<" => (Arithmetic(BinaryOp::ShiftLeft), 8),
        ">>" => (Arithmetic(BinaryOp::ShiftRight), 8),
        "+" => (Arithmetic(BinaryOp::Add), 9),
        "-" => (Arithmetic(BinaryOp::Subtract), 9),
        "*" => (Arithmetic(BinaryOp::Multiply), 10),
        "/" => (Arithmetic(BinaryOp::Divide), 10),
        "%" => (Arithmetic(BinaryOp::Remainder), 10),
        _ => return None,
    })
}

impl Parser {
    fn node(&self, kind: ExprKind, start: Span) -> Parsed<Expr> {
        let node = Expr::new(kind, self.since(start));
        if node.height > 4 * MAX_NESTING {
            Err(self.too_deep())
        } else {
            Ok(node)
        }
    }

    /// expression = assignment ("," assignment)*
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let mut left = self.assignment()?;
        while self.eat(",") {
            let (start, right) = (left.span, self.assignment()?);
            left = self.node(
                ExprKind::Binary(Operator::Comma, left.into(), right.into()),
                start,
            )?;
        }
        Ok(left)
    }

    pub(super) fn parenthesized(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let inner = self.with_angles(false, Self::expression)?;
        self.expect(")").map(|()| inner)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.expect("(")?;
        self.list(")", Self::assignment)
    }

    /// assignment = braces | conditional (assignment-operator assignment)?
    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        if self.is("{") {
            return self.nested(Self::braces);
        }
        let target = self.conditional()?;
        let op = match self
            .peek()
            .text
            .strip_suffix('=')
            .map(|symbol| (symbol, binary_operator(symbol)))
        {
            Some(("", _)) => None,
            Some((_, Some((Operator::Arithmetic(op), _)))) => Some(op),
            _ => return Ok(target),
        };
        self.advance();
        let (start, value) = (target.span, self.nested(Self::assignment)?);
        self.node(ExprKind::Assign(op, target.into(), value.into()), start)
    }

    /// braces = "{" ((("." name | "[" conditional "]") "=")? assignment),* "}"
    fn braces(&mut self) -> Parsed<Expr> {
        let start = self.advance().span;
        let items = self.list("}", |parser| {
            let designator = if parser.eat(".") {
                Designator::Field(parser.name()?.text)
            } else if parser.eat("[") {
                let index = parser.conditional()?;
                parser.expect("]").map(|()| Designator::Index(index))?
            } else {
                return Ok((None, parser.assignment()?));
            };
            parser.expect("=")?;
            Ok((Some(designator), parser.assignment()?))
        })?;
        self.node(ExprKind::Braces(items), start)
    }

    /// conditional = binary ("?" expression ":" assignment)?
    pub(super) fn conditional(&mut self) -> Parsed<Expr> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(":")?;
        let (start, no) = (condition.span, self.nested(Self::assignment)?);
        self.node(
            ExprKind::Conditional(condition.into(), yes.into(), no.into()),
            start,
        )
    }

    /// binary = unary (operator binary)*
    fn binary(&mut self, above: u8) -> Parsed<Expr> {
        let mut left = self.unary()?;
        while let Some((operator, precedence)) = binary_operator(&self.peek().text) {
            if precedence <= above || self.in_angles && (self.is(">") || self.is(">>")) {
                break;
            }
            self.advance();
            let (start, right) = (left.span, self.binary(precedence)?);
            left = self.node(ExprKind::Binary(operator, left.into(), right.into()), start)?;
        }
        Ok(left)
    }

    /// unary = prefix-operator unary | measure | cast | primary postfix*
    fn unary(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let word = if parser.cpp && parser.is("not") {
                "!"
            } else {
                parser.peek().text.as_str()
            };
            let kind = if let Some(symbol) = ["++", "--", "+", "-", "!", "~", "*", "&"]
                .into_iter()
                .find(|symbol| *symbol == word)
            {
                parser.advance();
                ExprKind::Prefix(symbol, parser.unary()?.into())
            } else if matches!(
                word,
                "sizeof" | "alignof" | "_Alignof" | "__alignof__" | "vec_step"
            ) {
                parser.measure()?
            } else if parser.is("(") && parser.is_type_ahead(parser.at + 1) {
                return parser.cast();
            } else {
                return parser.primary().and_then(|primary| parser.postfix(primary));
            };
            parser.node(kind, start)
        })
    }

    fn parenthesized_type(&mut self) -> Parsed<TypeExpr> {
        self.advance();
        let ty = self.with_angles(false, Self::type_name)?;
        self.expect(")").map(|()| ty)
    }

    /// measure = ("sizeof" | "alignof" | "vec_step") ("(" type-name ")" | unary)
    fn measure(&mut self) -> Parsed<ExprKind> {
        let word = self.advance();
        let measure = match word.text.as_str() {
            "sizeof" => Measure::Size,
            "vec_step" => Measure::VectorLength,
            _ => Measure::Alignment,
        };
        let is_type = self.is("(") && self.is_type_ahead(self.at + 1);
        let ty = if is_type {
            self.parenthesized_type()?
        } else {
            TypeExpr::new(TypeKind::Of(self.unary()?), word.span)
        };
        Ok(ExprKind::Measure(measure, ty))
    }

    /// cast = "(" type-name ")" (unary | (braces | vector-parts) postfix*)
    fn cast(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        let ty = self.parenthesized_type()?;
        let may_be_vector = self.dialect == Dialect::OpenCl
            && matches!(*ty.kind, TypeKind::Named(_))
            && self.is("(");
        let close = may_be_vector
            .then(|| closing(&self.tokens, self.at))
            .flatten();
        let kind = if close
            .is_some_and(|close| split_commas(&self.tokens[self.at + 1..close]).len() > 1)
        {
            ExprKind::Construct(ty, self.arguments()?)
        } else if self.is("{") {
            ExprKind::Cast(ty, self.braces()?.into())
        } else {
            let operand = self.unary()?;
            return self.node(ExprKind::Cast(ty, operand.into()), start);
        };
        self.postfix(self.node(kind, start)?)
    }

    /// postfix = "[" expression "]" | "(" assignment,* ")" | ("." | "->") segment | "++" | "--"
    fn postfix(&mut self, mut operand: Expr) -> Parsed<Expr> {
        loop {
            let start = operand.span;
            let kind = match self.peek().text.as_str() {
                "<<<" => {
                    return self.refuse(
                        "device-side launch",
                        "give each kernel a `// launch:` line of its own",
                    );
                }
                "(" => ExprKind::Call(operand.into(), self.arguments()?),
                "[" => {
                    self.advance();
                    let index = self.with_angles(false, Self::expression)?;
                    self.expect("]")
                        .map(|()| ExprKind::Index(operand.into(), index.into()))?
                }
                "." | "->" => {
                    let arrow = self.advance().is("->");
                    let member = if self.is_name(self.at) && !self.is_method_template() {
                        crate::lang::syntax::Segment {
                            name: self.advance().text,
                            arguments: None,
                        }
                    } else {
                        self.segment(true, self.is_method_template())?
                    };
                    ExprKind::Member {
                        object: operand.into(),
                        member,
                        arrow,
                    }
                }
                "++" | "--" => ExprKind::Postfix(
                    if self.advance().is("++") { "++" } else { "--" },
                    operand.into(),
                ),
                _ => return Ok(operand),
            };
            operand = self.node(kind, start)?;
        }
    }

    /// The method may be declared further down its struct, so `name<simple, arguments>(` counts too.
    fn is_method_template(&self) -> bool {
        let is_simple =
            |token: &Token| token.is_word() || token.kind == Kind::Number || token.is(",");
        let is_call = |end: usize| {
            self.token(end).is("(") && self.tokens[self.at + 2..end - 1].iter().all(is_simple)
        };
        self.cpp
            && self.ahead(1).is("<")
            && (self.members.get(&self.peek().text) == Some(&Class::FunctionTemplate)
                || self.scan_angles(self.at + 1).is_some_and(is_call))
    }

    /// primary = literal | "(" expression ")" | named-cast | type ("(" assignment,* ")" | braces) | path
    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        let kind = match (self.peek().kind, self.peek().text.as_str()) {
            (Kind::Number, _) => ExprKind::Literal(literal::number(&self.advance())?),
            (Kind::Character, _) => ExprKind::Literal(Value::integer(
                if self.cpp { Scalar::I8 } else { Scalar::I32 },
                literal::character(&self.advance()),
            )),
            (Kind::String, _) => {
                let mut bytes = Vec::new();
                while self.peek().kind == Kind::String {
                    bytes.extend(literal::string(&self.advance()));
                }
                ExprKind::String(bytes)
            }
            (_, "true" | "false") => ExprKind::Literal(Value::integer(
                Scalar::Bool,
                self.advance().is("true").into(),
            )),
            (_, "nullptr") if self.cpp => {
                self.advance();
                let zero = Expr::new(ExprKind::Literal(Value::integer(Scalar::I32, 0)), start);
                ExprKind::Cast(
                    TypeExpr::new(
                        TypeKind::Pointer(TypeExpr::new(TypeKind::Void, start)),
                        start,
                    ),
                    zero.into(),
                )
            }
            (_, "(") => {
                return self.parenthesized().map(|inner| Expr {
                    span: self.since(start),
                    ..inner
                });
            }
            (_, "[") if self.cpp => {
                return self.refuse(
                    "lambdas",
                    "write a `__device__` function, or a struct with `operator()`",
                );
            }
            (_, "static_cast" | "reinterpret_cast" | "const_cast") if self.cpp => {
                self.advance();
                self.expect("<")?;
                let ty = self
                    .list(">", Self::type_name)?
                    .pop()
                    .ok_or_else(|| self.expected("a type"))?;
                ExprKind::Cast(ty, self.parenthesized()?.into())
            }
            _ => self.name_or_construction()?,
        };
        self.node(kind, start)
    }

    fn name_or_construction(&mut self) -> Parsed<ExprKind> {
        let token = self.peek();
        let is_keyword = token.is_word() && self.is_keyword(&token.text);
        if is_keyword && let Some(refusal) = unsupported::by_word(&token.text, token.span) {
            return Err(refusal);
        }
        let names_type = matches!(
            self.scan_path(self.at),
            Some((_, Some(Class::Type | Class::TypeTemplate)))
        );
        let is_basic_call =
            is_keyword && !token.is("operator") && (self.ahead(1).is("(") || self.ahead(1).is("{"));
        if self.cpp && (names_type || is_basic_call || token.is("typename")) {
            let ty = self.specifiers(&mut Default::default(), &mut Vec::new())?;
            return Ok(if self.is("{") {
                ExprKind::Cast(ty, self.braces()?.into())
            } else {
                ExprKind::Construct(ty, self.arguments()?)
            });
        }
        if token.is_word() && (!is_keyword || token.is("operator")) || token.is("::") {
            return self.path(false).map(ExprKind::Name);
        }
        Err(self.expected("a value"))
    }
}

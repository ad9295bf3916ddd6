//! Types operators, by C's conversion rules and OpenCL's for vectors.

use super::convert::{cast, deref, place_of};
use super::{Declared, Typed, Typer};
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::{self, BinaryOp, CompareOp, Scalar, UnaryOp, Value};
use crate::lang::syntax::{self, Operator};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};
use crate::source::{Diagnostic, Span};

/// The type in which two numbers or vectors are combined.
pub fn common_type(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        (Type::Scalar(a), Type::Scalar(b)) => Some(Type::Scalar(a.common(*b))),
        (Type::Vector(element, _), Type::Scalar(other))
        | (Type::Scalar(other), Type::Vector(element, _)) => (element.is_float()
            || !other.is_float())
        .then(|| if a.is_vector() { a.clone() } else { b.clone() }),
        _ => (a == b && a.is_vector()).then(|| a.clone()),
    }
}

pub fn binary_node(op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
    match (left.as_constant(), right.as_constant()) {
        // A division by zero is left for the run to report.
        (Some(a), Some(b)) if !op.divides() || b.is_true() || b.scalar.is_float() => {
            Expr::constant(
                Value {
                    bits: scalar::binary(op, a.scalar, a.bits, b.bits),
                    ..a
                },
                span,
            )
        }
        _ => Expr {
            ty: left.ty.clone(),
            kind: ExprKind::Binary(op, left.into(), right.into()),
            place: None,
            span,
        },
    }
}

fn unary_node(op: UnaryOp, operand: Expr, span: Span) -> Expr {
    match operand.as_constant() {
        Some(value) => Expr::constant(
            Value {
                bits: scalar::unary(op, value.scalar, value.bits),
                ..value
            },
            span,
        ),
        None => Expr {
            ty: operand.ty.clone(),
            kind: ExprKind::Unary(op, operand.into()),
            place: None,
            span,
        },
    }
}

fn compare_node(op: CompareOp, left: Expr, right: Expr, span: Span) -> Expr {
    if let (Some(a), Some(b)) = (left.as_constant(), right.as_constant()) {
        return truth(scalar::compare(op, a.scalar, a.bits, b.bits), span);
    }
    let ty = if let Type::Vector(element, length) = left.ty {
        Type::Vector(Scalar::integer(element.size(), true), length)
    } else {
        Type::BOOL
    };
    Expr::new(ExprKind::Compare(op, left.into(), right.into()), ty, span)
}

fn against_zero(op: CompareOp, value: Expr) -> Expr {
    let zero = cast(
        Expr::constant(Value::integer(Scalar::I32, 0), value.span),
        &value.ty,
    );
    compare_node(op, value, zero.clone(), zero.span)
}

fn truth(holds: bool, span: Span) -> Expr {
    Expr::constant(Value::integer(Scalar::Bool, holds.into()), span)
}

fn cannot_apply(symbol: &str, operands: &[&Expr], span: Span) -> Diagnostic {
    let types = || operands.iter().map(|operand| &operand.ty);
    let help = if types().any(Type::is_struct) {
        "work on the fields one by one, or in CUDA define the operator"
    } else if types().any(|ty| ty.pointee().is_some()) {
        "to use what a pointer points to, index it with `[i]`"
    } else if symbol == "%" && types().all(|ty| ty.element().is_some()) {
        "for floats, use `fmod`"
    } else if types().any(Type::is_vector) {
        "make the types agree with `convert_TYPE(...)`"
    } else {
        "this operator needs integers: cast with `(int)`"
    };
    Diagnostic::at(
        span,
        format!(
            "`{symbol}` cannot be applied to {}",
            crate::source::list(types().map(|ty| format!("a `{ty}`")))
        ),
    )
    .help(help)
}

impl Typer {
    /// A comparison is a `bool` in C++, and an `int` in C.
    fn as_comparison(&self, result: Expr) -> Expr {
        if self.is_cuda() || result.ty.is_vector() {
            result
        } else {
            cast(result, &Type::INT)
        }
    }

    pub(super) fn prefix(
        &mut self,
        symbol: &str,
        syntax: &syntax::Expr,
        span: Span,
    ) -> Typed<Expr> {
        let operand = self.expression(syntax)?;
        match symbol {
            "++" | "--" => return self.step(symbol, operand, false, span),
            "&" if operand.place.is_some()
                || matches!(
                    syntax.kind,
                    syntax::ExprKind::Name(_) | syntax::ExprKind::Cast(..)
                ) =>
            {
                return self.address_of(operand);
            }
            "&" => {
                return Err(Diagnostic::at(span, "this value has no address")
                    .help("store it in a variable first"));
            }
            _ => {}
        }
        if let Some(call) = self.overloaded(symbol, &[&operand], span)? {
            return Ok(call);
        }
        let operand = self.operand(operand)?;
        let promoted = operand
            .ty
            .scalar()
            .map_or(operand.ty.clone(), |scalar| Type::Scalar(scalar.promoted()));
        Ok(match (symbol, operand.ty.element()) {
            ("*", _)
                if operand
                    .ty
                    .pointee()
                    .is_some_and(|(to, _)| *to != Type::Void) =>
            {
                deref(operand)
            }
            ("!", element) if element.is_some() || operand.ty.pointee().is_some() => {
                self.as_comparison(against_zero(CompareOp::Equal, operand))
            }
            ("+", Some(_)) => Expr {
                place: None,
                ..cast(operand, &promoted)
            },
            ("-", Some(_)) => unary_node(UnaryOp::Negate, cast(operand, &promoted), span),
            ("~", Some(element)) if !element.is_float() => {
                unary_node(UnaryOp::Complement, cast(operand, &promoted), span)
            }
            ("*", _) => {
                return Err(Diagnostic::at(
                    span,
                    format!("a `{}` points to nothing that can be read", operand.ty),
                )
                .help("`*` needs a pointer with a type"));
            }
            _ => return Err(cannot_apply(symbol, &[&operand], span)),
        })
    }

    /// `++` and `--`.
    pub(super) fn step(
        &mut self,
        symbol: &str,
        target: Expr,
        gives_old: bool,
        span: Span,
    ) -> Typed<Expr> {
        let one = Expr::constant(Value::integer(Scalar::I32, 1), span);
        if let Some(call) =
            self.overloaded(symbol, &[&target, &one][..1 + usize::from(gives_old)], span)?
        {
            return Ok(call);
        }
        self.update(
            if symbol == "++" {
                BinaryOp::Add
            } else {
                BinaryOp::Subtract
            },
            target,
            one,
            gives_old,
            span,
        )
    }

    pub(super) fn offset(&mut self, pointer: Expr, index: Expr, span: Span) -> Typed<Expr> {
        let Some(scalar) = index.ty.scalar().filter(|scalar| !scalar.is_float()) else {
            return Err(Diagnostic::at(
                index.span,
                format!("an index must be an integer, not a `{}`", index.ty),
            )
            .help(if index.ty.is_struct() {
                "pick a field, as in `threadIdx.x`"
            } else {
                "cast it with `(int)`"
            }));
        };
        let ty = pointer.ty.clone();
        Ok(Expr::new(
            ExprKind::Offset(
                pointer.into(),
                cast(index, &Type::Scalar(scalar.promoted())).into(),
            ),
            ty,
            span,
        ))
    }

    /// The operation that `op` is in this dialect, and the type that it is done in.
    fn arithmetic(
        &self,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        span: Span,
    ) -> Typed<(BinaryOp, Type)> {
        let ty = match (&left.ty, right.ty.element()) {
            (Type::Scalar(scalar), Some(_)) if op.is_shift() && right.ty.is_integer() => {
                Some(Type::Scalar(scalar.promoted()))
            }
            (Type::Vector(..), Some(count))
                if op.is_shift()
                    && !count.is_float()
                    && [1, left.ty.components()].contains(&right.ty.components()) =>
            {
                Some(left.ty.clone())
            }
            _ => common_type(&left.ty, &right.ty),
        };
        let takes_floats = matches!(
            op,
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide
        );
        let ty = ty.filter(|ty| takes_floats || !ty.element().is_some_and(Scalar::is_float));
        let op = match op {
            BinaryOp::ShiftLeft if self.is_cuda() => BinaryOp::ShiftLeftClamped,
            BinaryOp::ShiftRight if self.is_cuda() => BinaryOp::ShiftRightClamped,
            op => op,
        };
        ty.map(|ty| (op, ty))
            .ok_or_else(|| cannot_apply(op.symbol(), &[left, right], span))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Typed<Expr> {
        if operator == Operator::Comma {
            let right = self.decay(right)?;
            return Ok(Expr {
                ty: right.ty.clone(),
                kind: ExprKind::Comma(left.into(), right.into()),
                place: None,
                span,
            });
        }
        if let Some(call) = self.overloaded(operator.symbol(), &[&left, &right], span)? {
            return Ok(call);
        }
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        let pointers = (
            left.ty.pointee().map(|(to, _)| self.size(to)),
            right.ty.pointee().is_some(),
        );
        let common = common_type(&left.ty, &right.ty)
            .ok_or_else(|| cannot_apply(operator.symbol(), &[&left, &right], span));
        Ok(match (operator, pointers) {
            (Operator::Arithmetic(BinaryOp::Add), (Some(_), false)) => {
                self.offset(left, right, span)?
            }
            (Operator::Arithmetic(BinaryOp::Add), (None, true)) => {
                self.offset(right, left, span)?
            }
            (Operator::Arithmetic(BinaryOp::Subtract), (Some(_), false))
                if right.ty.is_integer() =>
            {
                self.offset(
                    left,
                    unary_node(UnaryOp::Negate, cast(right, &Type::LONG), span),
                    span,
                )?
            }
            (Operator::Arithmetic(BinaryOp::Subtract), (Some(size), true)) => {
                let bytes = binary_node(
                    BinaryOp::Subtract,
                    cast(left, &Type::ULONG),
                    cast(right, &Type::ULONG),
                    span,
                );
                binary_node(
                    BinaryOp::Divide,
                    cast(bytes, &Type::LONG),
                    Expr::constant(Value::integer(Scalar::I64, size.max(1).into()), span),
                    span,
                )
            }
            (Operator::Arithmetic(op), _) => {
                let (op, ty) = self.arithmetic(op, &left, &right, span)?;
                binary_node(op, cast(left, &ty), cast(right, &ty), span)
            }
            (Operator::Compare(op), _) => {
                let addresses = [&left, &right].iter().all(|side| {
                    side.ty.pointee().is_some()
                        || side.as_constant().is_some_and(|null| !null.is_true())
                });
                let ty = if addresses && common.is_err() {
                    Type::ULONG
                } else {
                    common?
                };
                self.as_comparison(compare_node(op, cast(left, &ty), cast(right, &ty), span))
            }
            _ if left.ty.is_vector() || right.ty.is_vector() => {
                let ty = common?;
                let [left, right] =
                    [left, right].map(|side| against_zero(CompareOp::NotEqual, cast(side, &ty)));
                binary_node(
                    if operator == Operator::And {
                        BinaryOp::And
                    } else {
                        BinaryOp::Or
                    },
                    left,
                    right,
                    span,
                )
            }
            _ => {
                let (left, right) = (
                    self.convert_explicitly(left, &Type::BOOL)?,
                    self.convert_explicitly(right, &Type::BOOL)?,
                );
                let (yes, no) = if operator == Operator::And {
                    (right, truth(false, span))
                } else {
                    (truth(true, span), right)
                };
                self.as_comparison(Expr::new(
                    ExprKind::Conditional(left.into(), yes.into(), no.into()),
                    Type::BOOL,
                    span,
                ))
            }
        })
    }

    fn assignable(&mut self, target: Expr) -> Typed<Expr> {
        let is_choice = target.place.is_none() && self.is_cuda() && place_of(&target).is_some();
        let target = if is_choice {
            deref(self.address_of(target)?)
        } else {
            target
        };
        let (problem, help) = match target.place {
            None => (
                "this is a value, not a place that can be assigned",
                "to compare, use `==`",
            ),
            Some(_) if matches!(target.ty, Type::Array(..)) => (
                "an array cannot be assigned as a whole",
                "copy its elements in a loop",
            ),
            Some(place) if place.constant || place.space == Space::Constant => (
                "this is constant, so it cannot be changed",
                "remove its `const`, or write to another variable",
            ),
            Some(_) => return Ok(target),
        };
        Err(Diagnostic::at(target.span, problem).help(help))
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &syntax::Expr,
        value: &syntax::Expr,
        span: Span,
    ) -> Typed<Expr> {
        let (target, value) = if matches!(value.kind, syntax::ExprKind::Braces(_)) {
            let target = self.expression(target)?;
            let value = self.initial_value(value, &Declared::plain(target.ty.clone()))?;
            (target, value)
        } else {
            self.both(target, value)?
        };
        if let Some(call) = self.overloaded(
            &format!("{}=", op.map_or("", BinaryOp::symbol)),
            &[&target, &value],
            span,
        )? {
            return Ok(call);
        }
        if let Some(op) = op {
            return self.update(op, target, value, false, span);
        }
        let target = self.assignable(target)?;
        let (ty, value) = (target.ty.clone(), self.convert(value, &target.ty)?);
        Ok(Expr::new(
            ExprKind::Assign(target.into(), value.into()),
            ty,
            span,
        ))
    }

    fn update(
        &mut self,
        op: BinaryOp,
        target: Expr,
        operand: Expr,
        gives_old: bool,
        span: Span,
    ) -> Typed<Expr> {
        let target = self.assignable(target)?;
        let operand = self.operand(operand)?;
        let moves_pointer = target.ty.pointee().is_some()
            && operand.ty.is_integer()
            && matches!(op, BinaryOp::Add | BinaryOp::Subtract);
        let (op, ty) = if moves_pointer {
            (op, Type::LONG)
        } else {
            self.arithmetic(op, &target, &operand, span)?
        };
        if ty.is_vector() && !target.ty.is_vector() {
            return Err(cannot_apply(
                &format!("{}=", op.symbol()),
                &[&target, &operand],
                span,
            ));
        }
        let result = target.ty.clone();
        Ok(Expr::new(
            ExprKind::Update {
                target: target.into(),
                op,
                operand: cast(operand, &ty).into(),
                gives_old,
            },
            result,
            span,
        ))
    }

    pub(super) fn conditional(
        &mut self,
        test: &syntax::Expr,
        yes: &syntax::Expr,
        no: &syntax::Expr,
        span: Span,
    ) -> Typed<Expr> {
        let test = self.expression(test)?;
        let (yes, no) = self.both(yes, no)?;
        let (yes, no) = (self.decay(yes)?, self.decay(no)?);
        let ty = match (yes.ty.pointee(), no.ty.pointee()) {
            _ if yes.ty == no.ty && (self.is_cuda() || yes.ty.scalar().is_none()) => yes.ty.clone(),
            (Some((to, a)), Some((_, b))) if !matches!(yes.kind, ExprKind::Zero) => {
                to.clone().pointer(a.with(b))
            }
            (Some(_), None) => yes.ty.clone(),
            (_, Some(_)) => no.ty.clone(),
            _ => common_type(&yes.ty, &no.ty).unwrap_or_else(|| {
                if no.ty.is_struct() {
                    no.ty.clone()
                } else {
                    yes.ty.clone()
                }
            }),
        };
        if let (Type::Vector(_, length), Some(element)) = (&test.ty, ty.element()) {
            let ty = Type::Vector(element, *length);
            let arguments = vec![self.convert(no, &ty)?, self.convert(yes, &ty)?, test];
            return self.builtin(
                "?:",
                crate::lang::builtins::Builtin::Plain(Intrinsic::Select),
                arguments,
                span,
            );
        }
        let (test, yes, no) = (
            self.convert_explicitly(test, &Type::BOOL)?,
            self.convert(yes, &ty)?,
            self.convert(no, &ty)?,
        );
        Ok(Expr::new(
            ExprKind::Conditional(test.into(), yes.into(), no.into()),
            ty,
            span,
        ))
    }
}

//! Prints expressions, with every conversion and bracket written out.

use super::spaces::{merge, settled};
use super::types::scalar_name;
use super::{Printed, Printer};
use crate::lang::scalar::{BinaryOp, Scalar, UnaryOp, Value};
use crate::lang::tree::{Expr, ExprKind, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};

pub fn literal(value: Value) -> String {
    match value.scalar {
        Scalar::F32 | Scalar::F64 if !value.as_float().is_finite() => {
            format!(
                "(({}){})",
                value.scalar.name(),
                if value.as_float().is_nan() {
                    "NAN"
                } else if value.as_float() > 0.0 {
                    "INFINITY"
                } else {
                    "-INFINITY"
                }
            )
        }
        _ if value.scalar.is_signed()
            && value.as_integer() == *value.scalar.range().start()
            && value.scalar.size() >= 4 =>
        {
            format!(
                "({} - 1)",
                literal(Value::integer(value.scalar, value.as_integer() + 1))
            )
        }
        scalar if scalar.size() < 4 => format!("(({}){value})", scalar_name(scalar)),
        scalar => {
            let suffix = [
                (Scalar::U32, "u"),
                (Scalar::I64, "L"),
                (Scalar::U64, "UL"),
                (Scalar::F32, "f"),
            ]
            .into_iter()
            .find(|(each, _)| *each == scalar);
            let text = format!("{value}{}", suffix.map_or("", |(_, suffix)| suffix));
            if text.starts_with('-') {
                format!("({text})")
            } else {
                text
            }
        }
    }
}

pub fn string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| {
        if byte.is_ascii_graphic() && !b"\"\\?".contains(&byte) || byte == b' ' {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

impl Printer<'_> {
    pub(super) fn list(&mut self, items: &[Expr]) -> Printed<Vec<String>> {
        items.iter().map(|item| self.expression(item)).collect()
    }

    pub(super) fn type_of(&mut self, expr: &Expr) -> Printed<String> {
        self.concrete(expr)
            .map(|ty| self.declaration(&settled(&ty), ""))
    }

    /// In braces, where it is an array or a struct that is written out.
    pub(super) fn initializer(&mut self, value: &Expr) -> Printed<String> {
        match &value.kind {
            ExprKind::Aggregate(parts) if !value.ty.is_vector() && !parts.is_empty() => {
                for (part, field) in parts.iter().zip(self.program.layouts.fields(&value.ty)) {
                    merge(&settled(&field.ty), &self.concrete(part)?, part.span)?;
                }
                Ok(format!(
                    "{{{}}}",
                    parts
                        .iter()
                        .map(|part| self.initializer(part))
                        .collect::<Printed<Vec<_>>>()?
                        .join(", ")
                ))
            }
            ExprKind::Aggregate(_) | ExprKind::Zero
                if matches!(value.ty, Type::Array(..) | Type::Struct(..)) =>
            {
                Ok("{0}".into())
            }
            _ => self.expression(value),
        }
    }

    pub(super) fn expression(&mut self, expr: &Expr) -> Printed<String> {
        use ExprKind::*;
        Ok(match &expr.kind {
            Constant(value) => literal(*value),
            Zero if expr.ty.pointee().is_some() => "0".into(),
            Zero | Aggregate(_) if expr.ty.element().is_none() => {
                format!("(({}){})", self.type_of(expr)?, self.initializer(expr)?)
            }
            Zero => format!("(({})0)", self.type_of(expr)?),
            Aggregate(parts) => format!("(({})({}))", expr.ty, self.list(parts)?.join(", ")),
            String(bytes) => string(bytes),
            Variable(id) => self.variable(*id, expr)?,
            Temporary(id, value) => format!(
                "(*({0} = {1}, &{0}))",
                self.name(*id),
                self.expression(value)?
            ),
            Deref(pointer) => match &pointer.kind {
                Offset(base, index) => {
                    format!("{}[{}]", self.expression(base)?, self.expression(index)?)
                }
                _ => format!("(*{})", self.expression(pointer)?),
            },
            AddressOf(target) => format!(
                "(({}){}{})",
                self.type_of(expr)?,
                if matches!(target.ty, Type::Array(..)) {
                    ""
                } else {
                    "&"
                },
                self.expression(target)?
            ),
            Member(whole, index) => format!(
                "{}.{}",
                self.expression(whole)?,
                self.field_name(&whole.ty, *index)
            ),
            Swizzle(vector, components) => format!(
                "{}.s{}",
                self.expression(vector)?,
                components
                    .iter()
                    .map(|each| format!("{each:x}"))
                    .collect::<std::string::String>()
            ),
            Offset(base, index) => {
                format!("({} + {})", self.expression(base)?, self.expression(index)?)
            }
            Unary(op, a) => format!(
                "({}{})",
                if *op == UnaryOp::Negate { "-" } else { "~" },
                self.expression(a)?
            ),
            Binary(op, a, b) => self.binary(*op, a, b)?,
            Compare(op, a, b) => format!(
                "({} {} {})",
                self.expression(a)?,
                op.symbol(),
                self.expression(b)?
            ),
            Conditional(test, yes, no) => self.concrete(expr).and_then(|_| {
                Ok(format!(
                    "({} ? {} : {})",
                    self.expression(test)?,
                    self.expression(yes)?,
                    self.expression(no)?
                ))
            })?,
            Comma(first, second) => format!(
                "({}, {})",
                self.expression(first)?,
                self.expression(second)?
            ),
            Assign(target, value) => {
                merge(
                    &settled(&self.concrete(target)?),
                    &self.concrete(value)?,
                    value.span,
                )?;
                format!(
                    "({} = {})",
                    self.expression(target)?,
                    self.expression(value)?
                )
            }
            Update {
                target,
                op,
                gives_old: true,
                ..
            } => format!("({}{1}{1})", self.expression(target)?, op.symbol()),
            // A `bool` is printed as a `uchar`, which would keep more than one bit.
            Update {
                target,
                op,
                operand,
                ..
            } if target.ty == Type::BOOL => {
                format!(
                    "({0} = ({0} {1} {2}) != 0)",
                    self.expression(target)?,
                    op.symbol(),
                    self.expression(operand)?
                )
            }
            Update {
                target,
                op,
                operand,
                ..
            } => {
                format!(
                    "({} {}= {})",
                    self.expression(target)?,
                    op.symbol(),
                    self.expression(operand)?
                )
            }
            Convert(a) if a.ty.is_vector() && expr.ty.is_vector() => {
                format!("convert_{}({})", expr.ty, self.expression(a)?)
            }
            Convert(a) => format!("(({})({}))", self.type_of(expr)?, self.expression(a)?),
            Bitcast(a) => format!(
                "as_{}(({})({}))",
                expr.ty,
                self.type_of(a)?,
                self.expression(a)?
            ),
            Call(function, arguments) => {
                let mut list = self.list(arguments)?;
                list.extend(self.needs_context(*function).then(|| "ws".into()));
                format!(
                    "{}({})",
                    self.callee(*function, arguments)?.0,
                    list.join(", ")
                )
            }
            Intrinsic(intrinsic, arguments) => self.intrinsic(*intrinsic, arguments, expr)?,
        })
    }

    fn variable(&mut self, id: VariableId, expr: &Expr) -> Printed<String> {
        let (variable, name) = (&self.program.variables[id], self.name(id));
        if let Some(initial) = variable.initial.as_ref().filter(|_| self.is_literal(id)) {
            if !self.declared.contains(&name) {
                let text = format!(
                    "{} = {};",
                    self.placed_declaration(&variable.ty, Space::Constant, &name),
                    self.initializer(initial)?
                );
                self.declare(&name, |_| text);
            }
            return Ok(name);
        }
        Ok(match (variable.space, self.pointer_to(id)) {
            (Space::Private, _) => name,
            (_, Type::Pointer(to, qualifiers))
                if expr.place.is_some_and(|place| place.volatile) =>
            {
                format!(
                    "(*({})ws->{name})",
                    self.declaration(
                        &Type::Pointer(
                            to,
                            Qualifiers {
                                volatile: true,
                                ..qualifiers
                            }
                        ),
                        ""
                    )
                )
            }
            _ => format!("(*ws->{name})"),
        })
    }

    fn binary(&mut self, op: BinaryOp, a: &Expr, b: &Expr) -> Printed<String> {
        let (left, right, ty) = (self.expression(a)?, self.expression(b)?, &a.ty);
        let width = self.program.layouts.size(ty) * 8;
        if !matches!(op, BinaryOp::ShiftLeftClamped | BinaryOp::ShiftRightClamped)
            || b.as_constant().is_some_and(|count| count.bits < width)
        {
            return Ok(format!("({left} {} {right})", op.symbol()));
        }
        let (name, symbol) = (
            format!(
                "ws_shift_{}_{ty}",
                if op == BinaryOp::ShiftLeftClamped {
                    "left"
                } else {
                    "right"
                }
            ),
            op.symbol(),
        );
        self.declare(&name, |_| format!("{ty} {name}({ty} a, {ty} b) {{ return (ulong)b < {width} ? a {symbol} b : a {symbol} {} {symbol} 1; }}", width - 1));
        Ok(format!("{name}({left}, {right})"))
    }
}

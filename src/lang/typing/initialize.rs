//! Builds first values: from braces, constructors and defaults.

use std::iter::Peekable;
use std::slice::Iter;

use super::overload::Argument;
use super::{Declared, Typed, Typer};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::syntax::{self, CONSTRUCTOR, Designator};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::lang::unsupported;
use crate::source::{Diagnostic, Span, count};

type Items<'a> = Peekable<Iter<'a, (Option<Designator>, syntax::Expr)>>;

const MAX_LISTED: u64 = 1 << 20;

impl Typer {
    pub(super) fn initial_value(&mut self, syntax: &syntax::Expr, to: &Declared) -> Typed<Expr> {
        let value = match (&syntax.kind, &to.ty) {
            (syntax::ExprKind::Braces(items), _) => self.nested(syntax.span, |typer| {
                typer.braces(items, &to.ty, syntax.span)
            })?,
            (syntax::ExprKind::String(bytes), Type::Array(element, length))
                if self.size(element) == 1 && !to.is_reference =>
            {
                let length = if *length == 0 {
                    bytes.len() as u64 + 1
                } else {
                    *length
                };
                let scalar = element.scalar().unwrap_or(Scalar::I8);
                let characters = bytes
                    .iter()
                    .take(length as usize)
                    .map(|&byte| Expr::constant(Value::integer(scalar, byte.into()), syntax.span));
                Expr::new(
                    ExprKind::Aggregate(characters.collect()),
                    Type::Array(element.clone(), length),
                    syntax.span,
                )
            }
            (_, Type::Array(..)) if !to.is_reference => {
                return Err(Diagnostic::at(
                    syntax.span,
                    "an array takes its first values in braces",
                )
                .help("write `= {1, 2, 3}`, or `= {0}` for zeros"));
            }
            _ => self.expression(syntax)?,
        };
        if matches!(to.ty, Type::Array(..)) && !to.is_reference {
            Ok(value)
        } else {
            self.pass(value, to)
        }
    }

    fn braces(
        &mut self,
        items: &[(Option<Designator>, syntax::Expr)],
        ty: &Type,
        span: Span,
    ) -> Typed<Expr> {
        if items.is_empty() {
            return self.default_value(ty, span);
        }
        let has_constructor = !self.members(ty, CONSTRUCTOR).is_empty();
        let is_aggregate = matches!(ty, Type::Array(..) | Type::Struct(..))
            || ty.is_vector() && items.len() < ty.components();
        if has_constructor || !is_aggregate {
            let arguments: Typed<Vec<_>> = items
                .iter()
                .map(|(_, item)| {
                    self.arguments(std::slice::from_ref(item))
                        .map(|mut one| one.remove(0))
                })
                .collect();
            return self.construct_from(ty, arguments?, span);
        }
        let mut items = items.iter().peekable();
        let value = self.aggregate(&mut items, ty, true, span)?;
        match items.next() {
            Some((_, extra)) => Err(Diagnostic::at(
                extra.span,
                format!("there is no room for this in a `{ty}`"),
            )
            .help("remove the extra values, or make it larger")),
            None => Ok(value),
        }
    }

    /// The type of the part at `index`, if there is one.
    fn part_type(&self, ty: &Type, index: usize) -> Option<Type> {
        match ty {
            Type::Array(element, length) => {
                (*length == 0 || (index as u64) < *length).then(|| (**element).clone())
            }
            Type::Vector(scalar, length) => {
                (index < usize::from(*length)).then_some(Type::Scalar(*scalar))
            }
            _ if self.program.layouts.is_union(ty) && index > 0 => None,
            _ => self
                .program
                .layouts
                .fields(ty)
                .get(index)
                .map(|field| field.ty.clone()),
        }
    }

    /// Takes as many items as `ty` has room for. An inner aggregate without braces of its own takes from the same list.
    fn aggregate(
        &mut self,
        items: &mut Items,
        ty: &Type,
        has_braces: bool,
        span: Span,
    ) -> Typed<Expr> {
        let mut parts: Vec<Option<Expr>> = Vec::new();
        let mut index = 0;
        while let Some((designator, item)) = items.peek().copied() {
            match designator {
                Some(designator) if has_braces => {
                    index = self.designated(designator, ty, item.span)?
                }
                Some(_) if index > 0 => break,
                _ => {}
            }
            let Some(part) = self.part_type(ty, index) else {
                break;
            };
            let is_whole = match &item.kind {
                syntax::ExprKind::Braces(_) | syntax::ExprKind::String(_) => true,
                _ if self.part_type(&part, 0).is_none()
                    || part.is_vector()
                    || !self.members(&part, CONSTRUCTOR).is_empty() =>
                {
                    true
                }
                _ => self.expression(item)?.ty == part,
            };
            let value = match is_whole {
                true => items
                    .next()
                    .map(|_| self.initial_value(item, &Declared::plain(part)))
                    .transpose()?,
                false => {
                    Some(self.nested(span, |typer| typer.aggregate(items, &part, false, span))?)
                }
            };
            parts.resize(parts.len().max(index + 1), None);
            parts[index] = value;
            index += 1;
        }
        let ty = if let Type::Array(element, 0) = ty {
            Type::Array(element.clone(), parts.len() as u64)
        } else {
            ty.clone()
        };
        self.with_defaults(parts, &ty, span)
    }

    fn designated(&mut self, designator: &Designator, ty: &Type, span: Span) -> Typed<usize> {
        let index = match designator {
            Designator::Field(name) => self
                .program
                .layouts
                .fields(ty)
                .iter()
                .position(|field| field.name == *name),
            Designator::Index(index) => {
                u64::try_from(self.integer_constant(index, "an index in braces")?)
                    .ok()
                    .filter(|&index| index < MAX_LISTED)
                    .map(|index| index as usize)
            }
        };
        if self.program.layouts.is_union(ty) && index.is_some_and(|index| index > 0) {
            return Err(unsupported::refuse(
                span,
                "naming a union's later member in braces",
                "assign the member on the next line",
            ));
        }
        index.ok_or_else(|| {
            Diagnostic::at(span, format!("a `{ty}` has no such part"))
                .help("check the name or index before the `=`")
        })
    }

    /// Fills in the parts that were left out.
    fn with_defaults(
        &mut self,
        mut parts: Vec<Option<Expr>>,
        ty: &Type,
        span: Span,
    ) -> Typed<Expr> {
        while (self.needs_construction(ty) || ty.is_vector())
            && self.part_type(ty, parts.len()).is_some()
            && (parts.len() as u64) < MAX_LISTED
        {
            parts.push(None);
        }
        let mut values = Vec::new();
        for (index, part) in parts.into_iter().enumerate() {
            let part_type = self.part_type(ty, index).unwrap_or(Type::Void);
            let field = self
                .info(ty)
                .map(|info| (info.fields[index].clone(), info.scope));
            values.push(
                match (
                    part,
                    field
                        .as_ref()
                        .and_then(|(field, scope)| Some((field.initializer.as_ref()?, *scope))),
                ) {
                    (Some(value), _) => value,
                    (None, Some((default, scope))) => self.within(scope, span, |typer| {
                        typer.initial_value(default, &Declared::plain(part_type))
                    })?,
                    (None, None) => {
                        self.nested(span, |typer| typer.default_value(&part_type, span))?
                    }
                },
            );
        }
        Ok(Expr::new(ExprKind::Aggregate(values), ty.clone(), span))
    }

    /// `T()`
    pub(super) fn default_value(&mut self, ty: &Type, span: Span) -> Typed<Expr> {
        match ty {
            Type::Scalar(scalar) => Ok(Expr::constant(
                Value {
                    scalar: *scalar,
                    bits: 0,
                },
                span,
            )),
            _ if !self.members(ty, CONSTRUCTOR).is_empty() => self.call_constructor(ty, &[], span),
            _ if self.needs_construction(ty) => self.with_defaults(Vec::new(), ty, span),
            _ => Ok(Expr::new(ExprKind::Zero, ty.clone(), span)),
        }
    }

    /// `T(a, b)`
    pub(super) fn construct(
        &mut self,
        ty: &Type,
        syntax: &[syntax::Expr],
        span: Span,
    ) -> Typed<Expr> {
        let arguments = self.arguments(syntax)?;
        self.construct_from(ty, arguments, span)
    }

    fn construct_from(&mut self, ty: &Type, arguments: Vec<Argument>, span: Span) -> Typed<Expr> {
        let has_constructor = !self.members(ty, CONSTRUCTOR).is_empty();
        match &arguments[..] {
            [] => self.default_value(ty, span),
            [Argument::Braces(braces)] => self.initial_value(braces, &Declared::plain(ty.clone())),
            [Argument::Value(value)] if !has_constructor || value.ty == *ty => {
                let made = self.convert_explicitly(
                    Expr {
                        span,
                        ..value.clone()
                    },
                    ty,
                )?;
                if has_constructor {
                    self.copy(made)
                } else {
                    Ok(made)
                }
            }
            _ if has_constructor => self.call_constructor(ty, &arguments, span),
            _ if ty.is_vector() => self.vector(ty, &arguments, span),
            _ => {
                let error = Diagnostic::at(
                    span,
                    format!(
                        "a `{ty}` cannot be made from {}",
                        count(arguments.len() as u64, "value")
                    ),
                );
                Err(error.help(if ty.is_struct() {
                    "list its fields in `{ }`, or give it a constructor"
                } else {
                    "give it one"
                }))
            }
        }
    }

    fn vector(&mut self, ty: &Type, arguments: &[Argument], span: Span) -> Typed<Expr> {
        let element = ty.element().unwrap_or(Scalar::I32);
        let values = arguments.iter().filter_map(Argument::value);
        let parts: Vec<Expr> = values
            .map(|part| self.convert(part.clone(), &part.ty.with_element(element)))
            .collect::<Typed<_>>()?;
        let given: usize = parts.iter().map(|part| part.ty.components()).sum();
        if given != ty.components() {
            let error = Diagnostic::at(
                span,
                format!(
                    "a `{ty}` has {} components, but {given} are given",
                    ty.components()
                ),
            );
            return Err(error.help("give them all, or one to use for each"));
        }
        Ok(Expr::new(ExprKind::Aggregate(parts), ty.clone(), span))
    }
}

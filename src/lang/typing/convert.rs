//! Conversions between types, and between lvalues and pointers.

use std::rc::Rc;

use super::overload::{Argument, Call, Candidate, functions};
use super::scope::Entity;
use super::{Declared, Typed, Typer};
use crate::lang::scalar::{CompareOp, Scalar};
use crate::lang::syntax::{self, CONSTRUCTOR, CONVERSION, Decl, TypeKind};
use crate::lang::tree::{Expr, ExprKind, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::{Diagnostic, Span};

// What a conversion costs when overloads are compared.
const QUALIFICATION: u32 = 1;
pub const PROMOTION: u32 = 10;
const STANDARD: u32 = 100;
pub const USER_CONVERSION: u32 = 1000;

pub fn variable(id: VariableId, ty: Type, qualifiers: Qualifiers, span: Span) -> Expr {
    Expr {
        kind: ExprKind::Variable(id),
        ty,
        place: Some(qualifiers),
        span,
    }
}

pub fn deref(pointer: Expr) -> Expr {
    let (ty, qualifiers) = pointer
        .ty
        .pointee()
        .map_or((Type::Void, Qualifiers::default()), |(ty, qualifiers)| {
            (ty.clone(), qualifiers)
        });
    match pointer.kind {
        // Cancelling the pair lets the variable stay in a register.
        ExprKind::AddressOf(target) if target.ty == ty && target.place == Some(qualifiers) => {
            *target
        }
        _ => Expr {
            span: pointer.span,
            kind: ExprKind::Deref(pointer.into()),
            ty,
            place: Some(qualifiers),
        },
    }
}

/// In C++ a choice between two lvalues is one too. It is treated so only where needed, which keeps both in registers.
pub fn place_of(expr: &Expr) -> Option<Qualifiers> {
    match &expr.kind {
        ExprKind::Conditional(_, yes, no) => place_of(yes)
            .zip(place_of(no))
            .map(|(yes, no)| yes.with(no)),
        _ => expr.place,
    }
}

/// The type that `expr` has as a value: an array is a pointer to its first element.
pub fn decayed(expr: &Expr) -> Type {
    if let Type::Array(element, _) = &expr.ty {
        Type::Pointer(element.clone(), expr.place.unwrap_or_default())
    } else {
        expr.ty.clone()
    }
}

/// Converts without asking whether the language allows it.
pub fn cast(expr: Expr, ty: &Type) -> Expr {
    let span = expr.span;
    match (expr.as_constant(), ty) {
        _ if expr.ty == *ty => expr,
        (Some(value), Type::Scalar(scalar)) => Expr::constant(value.to(*scalar), span),
        (Some(value), Type::Pointer(..)) if !value.is_true() => {
            Expr::new(ExprKind::Zero, ty.clone(), span)
        }
        (_, Type::Vector(element, _)) if !expr.ty.is_vector() => Expr::new(
            ExprKind::Convert(cast(expr, &Type::Scalar(*element)).into()),
            ty.clone(),
            span,
        ),
        (_, &Type::BOOL) => match expr.kind {
            ExprKind::Convert(inner) if inner.ty == Type::BOOL => Expr { span, ..*inner },
            _ => {
                let zero = Expr::new(ExprKind::Zero, expr.ty.clone(), span);
                Expr::new(
                    ExprKind::Compare(CompareOp::NotEqual, expr.into(), zero.into()),
                    Type::BOOL,
                    span,
                )
            }
        },
        _ => Expr::new(ExprKind::Convert(expr.into()), ty.clone(), span),
    }
}

impl Typer {
    /// Types `syntax` as a value.
    pub(super) fn value(&mut self, syntax: &syntax::Expr) -> Typed<Expr> {
        self.expression(syntax).and_then(|expr| self.decay(expr))
    }

    pub(super) fn condition(&mut self, syntax: &syntax::Expr) -> Typed<Expr> {
        self.expression(syntax)
            .and_then(|expr| self.convert_explicitly(expr, &Type::BOOL))
    }

    pub(super) fn decay(&mut self, expr: Expr) -> Typed<Expr> {
        let ty = decayed(&expr);
        if ty == expr.ty {
            Ok(expr)
        } else {
            self.address_of(expr).map(|pointer| Expr { ty, ..pointer })
        }
    }

    /// A value that is no lvalue is first put in a temporary.
    pub(super) fn address_of(&mut self, expr: Expr) -> Typed<Expr> {
        let (span, ty) = (
            expr.span,
            expr.ty.clone().pointer(place_of(&expr).unwrap_or_default()),
        );
        Ok(match expr.kind {
            ExprKind::Deref(pointer) if !matches!(expr.ty, Type::Array(..)) => Expr {
                span,
                place: None,
                ..*pointer
            },
            ExprKind::Conditional(test, yes, no) if place_of(&yes).and(place_of(&no)).is_some() => {
                let (yes, no) = (self.address_of(*yes)?, self.address_of(*no)?);
                Expr::new(
                    ExprKind::Conditional(test, cast(yes, &ty).into(), cast(no, &ty).into()),
                    ty,
                    span,
                )
            }
            ExprKind::Swizzle(..) if expr.place.is_some() && !self.frame.built_in => {
                return Err(Diagnostic::at(span, "a vector's component has no address")
                    .help("copy it to a variable first"));
            }
            _ => Expr::new(ExprKind::AddressOf(self.materialize(expr).into()), ty, span),
        })
    }

    fn materialize(&mut self, expr: Expr) -> Expr {
        let place = Some(Qualifiers::default());
        match expr.kind {
            _ if expr.place.is_some() => expr,
            ExprKind::Member(whole, index) => Expr {
                kind: ExprKind::Member(self.materialize(*whole).into(), index),
                place,
                ..expr
            },
            _ => {
                let (ty, span) = (expr.ty.clone(), expr.span);
                Expr {
                    kind: ExprKind::Temporary(self.new_variable("", ty.clone(), span), expr.into()),
                    ty,
                    place,
                    span,
                }
            }
        }
    }

    /// What it costs to convert by the language's own rules, if they allow it.
    fn standard_cost(&self, value: &Expr, to: &Type) -> Option<u32> {
        match (&decayed(value), to) {
            (from, _) if from == to => Some(0),
            (from, _) if self.derives(from, to) => Some(STANDARD),
            (Type::Scalar(from), Type::Scalar(to)) => Some(
                if from.promoted() == *to || (*from, *to) == (Scalar::F32, Scalar::F64) {
                    PROMOTION
                } else {
                    STANDARD
                },
            ),
            (Type::Scalar(_), Type::Vector(..)) => Some(2 * STANDARD),
            (Type::Pointer(..), &Type::BOOL) => Some(STANDARD),
            (from, Type::Pointer(..)) if from.is_integer() => value
                .as_constant()
                .filter(|null| !null.is_true())
                .map(|_| STANDARD),
            (Type::Pointer(..), Type::Pointer(..)) if matches!(value.kind, ExprKind::Zero) => {
                Some(STANDARD)
            }
            (Type::Pointer(from, had), Type::Pointer(to, wanted)) => {
                // C only warns of what C++ forbids.
                let loses = had.constant && !wanted.constant || had.volatile && !wanted.volatile;
                let lenient = !self.is_cuda()
                    || !loses && (from == to || **to == Type::Void || self.derives(from, to));
                let fits = (wanted.space == Space::Generic || wanted.space == had.space) && lenient;
                fits.then_some(if from == to { QUALIFICATION } else { STANDARD })
            }
            _ => None,
        }
    }

    pub(super) fn conversion_cost(
        &mut self,
        value: &Expr,
        parameter: &Declared,
        user_conversions: bool,
    ) -> Option<u32> {
        if parameter.is_reference {
            let is_constant = place_of(value).is_none_or(|place| place.constant);
            if value.ty == parameter.ty
                && (parameter.qualifiers.constant
                    || !is_constant
                    || value.place.is_none() && value.ty.is_struct())
            {
                return Some(if parameter.qualifiers.constant == is_constant {
                    0
                } else {
                    QUALIFICATION
                });
            } else if !parameter.qualifiers.constant
                && (is_constant || !self.derives(&value.ty, &parameter.ty))
            {
                return None;
            }
        }
        let standard = self.standard_cost(value, &parameter.ty);
        standard.or_else(|| {
            (user_conversions && self.user_conversion(value, &parameter.ty, false).is_some())
                .then_some(USER_CONVERSION)
        })
    }

    /// The constructor or conversion operator that makes a `to` from `value`.
    fn user_conversion(&mut self, value: &Expr, to: &Type, explicit: bool) -> Option<Candidate> {
        if !value.ty.is_struct() && !to.is_struct() {
            return None;
        }
        let arguments = [Argument::Value(value.clone())];
        let call = Call {
            name: CONVERSION,
            written: &[],
            object: None,
            arguments: &arguments,
            user_conversions: false,
            span: value.span,
        };
        let usable = |candidate: &Candidate| {
            candidate.cost.is_some() && (explicit || !candidate.declaration.specifiers.explicit)
        };
        let constructor = self
            .rank(&self.members(to, CONSTRUCTOR), &call, &mut Vec::new())
            .into_iter()
            .find(usable);
        constructor.or_else(|| {
            let operators = self.rank(
                &self.members(&value.ty, CONVERSION),
                &Call {
                    arguments: &[],
                    ..call
                },
                &mut Vec::new(),
            );
            let costs = operators.into_iter().filter(usable).filter_map(|operator| {
                let result = self
                    .within(operator.scope, value.span, |typer| {
                        typer.resolve(&operator.declaration.result)
                    })
                    .ok()?;
                Some((
                    self.standard_cost(
                        &Expr::new(ExprKind::Variable(0), result.ty, value.span),
                        to,
                    )?,
                    operator,
                ))
            });
            costs
                .min_by_key(|(cost, _)| *cost)
                .map(|(_, operator)| operator)
        })
    }

    /// Applies a struct's first conversion operator, so that a built-in operator can take it.
    pub(super) fn operand(&mut self, expr: Expr) -> Typed<Expr> {
        let conversions = self.members(&expr.ty, CONVERSION);
        match functions(&conversions).is_empty() {
            true => self.decay(expr),
            false => self.call_one_of(
                &conversions,
                CONVERSION,
                &[],
                Some(expr.clone()),
                &[],
                expr.span,
            ),
        }
    }

    /// Gives `value` to a parameter or variable, which may be a reference.
    pub(super) fn pass(&mut self, value: Expr, to: &Declared) -> Typed<Expr> {
        if !to.is_reference {
            return self.convert(value, &to.ty).and_then(|value| {
                if value.ty.is_struct() {
                    self.copy(value)
                } else {
                    Ok(value)
                }
            });
        }
        if !to.qualifiers.constant && self.conversion_cost(&value, to, false).is_none() {
            let error = Diagnostic::at(
                value.span,
                format!("a `{}&` cannot refer to this `{}`", to.ty, value.ty),
            );
            return Err(error
                .help("give it a variable of exactly that type that is not `const`, or make the reference `const`"));
        }
        let value = self.upcast(value, &to.ty)?;
        let value = if value.ty == to.ty {
            value
        } else {
            self.convert(value, &to.ty)?
        };
        self.address_of(value)
            .map(|pointer| cast(pointer, &to.stored()))
    }

    /// Calls the struct's own copy constructor, if `value` is an object that lives on.
    pub(super) fn copy(&mut self, value: Expr) -> Typed<Expr> {
        let copies = |(constructor, scope): &(Rc<syntax::Function>, usize)| {
            matches!(&constructor.parameters[..], [only] if matches!(&*only.ty.kind, TypeKind::Reference(_)))
                && self.runs_on_device(constructor, *scope)
        };
        let own: Vec<Entity> = (functions(&self.members(&value.ty, CONSTRUCTOR))
            .into_iter()
            .filter(copies))
        .map(|(constructor, scope)| Entity::Pending(Decl::Function(constructor), scope))
        .collect();
        let arguments = [Argument::Value(value.clone())];
        let call = Call {
            name: CONSTRUCTOR,
            written: &[],
            object: None,
            arguments: &arguments,
            user_conversions: false,
            span: value.span,
        };
        match self.rank(&own, &call, &mut Vec::new()).first() {
            Some(best)
                if value.place.is_some()
                    && best.cost.is_some()
                    && best.parameters[0].ty == value.ty =>
            {
                self.call_candidate(best, None, &call)
            }
            _ => Ok(value),
        }
    }

    pub(super) fn convert(&mut self, value: Expr, to: &Type) -> Typed<Expr> {
        self.conversion(value, to, false)
    }

    pub(super) fn convert_explicitly(&mut self, value: Expr, to: &Type) -> Typed<Expr> {
        self.conversion(value, to, true)
    }

    fn conversion(&mut self, value: Expr, to: &Type, explicit: bool) -> Typed<Expr> {
        let value = self.decay(value)?;
        let value = match value.ty.pointee().zip(to.pointee()) {
            Some(((from, _), (base, _))) if self.derives(from, base) => self
                .upcast(deref(value), base)
                .and_then(|part| self.address_of(part))?,
            _ => self.upcast(value, to)?,
        };
        if self.standard_cost(&value, to).is_some() {
            return Ok(cast(value, to));
        }
        if let Some(candidate) = self.user_conversion(&value, to, explicit) {
            let arguments = [Argument::Value(value.clone())];
            let arguments = &arguments[..usize::from(!candidate.takes_this())];
            let call = Call {
                name: CONVERSION,
                written: &[],
                object: None,
                arguments,
                user_conversions: false,
                span: value.span,
            };
            return self
                .call_candidate(&candidate, Some(value), &call)
                .map(|made| cast(made, to));
        }
        let help = match (&value.ty, to) {
            (_, Type::Void) if explicit => return Ok(cast(value, to)),
            (Type::Pointer(_, had), Type::Pointer(_, wanted)) => {
                if had.space != wanted.space
                    && wanted.space != Space::Generic
                    && (had.space != Space::Generic || !explicit)
                {
                    "each memory has its own pointers: make the `global`, `local` or `constant` on both agree".into()
                } else if explicit {
                    return Ok(cast(value, to));
                } else {
                    format!(
                        "make the types and their `const` and `volatile` agree, or cast with `({to})`"
                    )
                }
            }
            (Type::Pointer(..), _) if to.is_integer() && explicit => {
                return Ok(cast(cast(value, &Type::ULONG), to));
            }
            (from, Type::Pointer(..)) if from.is_integer() && explicit => {
                return Ok(cast(cast(value, &Type::ULONG), to));
            }
            (Type::Pointer(..), _) => {
                "to use what it points to, index it with `[i]` or put `*` before it".into()
            }
            (_, Type::Pointer(..)) => "to point to it, put `&` before it".into(),
            (Type::Vector(_, had), Type::Vector(_, wanted)) if had == wanted => {
                format!("use `convert_{to}(...)`")
            }
            (Type::Vector(..), &Type::BOOL) => "use `any(...)` or `all(...)`".into(),
            (Type::Vector(..), _) => "pick components with `.x`, `.xy` and so on".into(),
            (Type::Struct(_, name), _) if name == "uint3" || name == "dim3" => {
                "pick an axis, as in `threadIdx.x`".into()
            }
            (Type::Void, _) => "this gives no value: call it as a statement of its own".into(),
            _ => "pick a field with `.name`, or build the struct with `{ }`".into(),
        };
        Err(Diagnostic::at(
            value.span,
            format!("this is a `{}`, but a `{to}` is needed", value.ty),
        )
        .help(help))
    }
}

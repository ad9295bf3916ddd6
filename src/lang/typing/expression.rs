//! Types names, members, subscripts and casts, and hands the other expressions on.

use super::convert::{cast, deref};
use super::scope::{Entity, not_a};
use super::{Declared, LIBRARY, Typed, Typer};
use crate::lang::builtins::{Intrinsic, Query, cuda_variable};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::syntax::{self, Decl, Measure, Path, Segment, TypeExpr};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::lang::unsupported;
use crate::source::{Diagnostic, Span, closest, list};

impl Typer {
    pub(super) fn expression(&mut self, syntax: &syntax::Expr) -> Typed<Expr> {
        use syntax::ExprKind::*;
        let span = syntax.span;
        let typed = self.nested(span, |typer| match &syntax.kind {
            Literal(value) => Ok(Expr::constant(*value, span)),
            String(bytes) => Ok(typer.string(bytes, span)),
            Name(path) => typer.name(path),
            Prefix(symbol, operand) => typer.prefix(symbol, operand, span),
            Postfix(symbol, operand) => typer
                .expression(operand)
                .and_then(|operand| typer.step(symbol, operand, true, span)),
            Binary(operator, left, right) => typer
                .both(left, right)
                .and_then(|(left, right)| typer.binary(*operator, left, right, span)),
            Assign(op, target, value) => typer.assign(*op, target, value, span),
            Conditional(test, yes, no) => typer.conditional(test, yes, no, span),
            Call(callee, arguments) => typer.call(callee, arguments, span),
            Index(array, index) => typer
                .both(array, index)
                .and_then(|(array, index)| typer.index(array, index, span)),
            Member {
                object,
                member,
                arrow,
            } => typer
                .member_object(object, *arrow)
                .and_then(|object| typer.member(object, &member.name, span)),
            Cast(ty, operand) => typer.explicit_cast(ty, operand),
            Construct(ty, arguments) => typer
                .resolve(ty)
                .and_then(|declared| typer.construct(&declared.ty, arguments, span)),
            Measure(measure, ty) => typer.measure(*measure, ty, span),
            Braces(_) => Err(
                Diagnostic::at(span, "nothing here says what type these braces make")
                    .help("put the type before them, as `(Type){...}`"),
            ),
        })?;
        Ok(Expr { span, ..typed })
    }

    /// Types two operands, and reports an error in each.
    pub(super) fn both(
        &mut self,
        left: &syntax::Expr,
        right: &syntax::Expr,
    ) -> Typed<(Expr, Expr)> {
        let left = self.expression(left).map_err(|error| self.report(error));
        let right = self.expression(right)?;
        Ok((left.map_err(|()| Diagnostic::silent())?, right))
    }

    fn string(&self, bytes: &[u8], span: Span) -> Expr {
        let space = if self.is_cuda() {
            Space::Generic
        } else {
            Space::Constant
        };
        let ty = Type::Array(Type::Scalar(Scalar::I8).into(), bytes.len() as u64 + 1);
        Expr {
            kind: ExprKind::String(bytes.into()),
            ty,
            place: Some(Qualifiers {
                constant: true,
                volatile: false,
                space,
            }),
            span,
        }
    }

    pub(super) fn name(&mut self, path: &Path) -> Typed<Expr> {
        let (name, span) = (&path.last.name, path.span);
        let found = self.lookup(path)?;
        // `extern` may announce what is defined further down.
        let defined = found.iter().find(
            |entity| matches!(entity, Entity::Pending(Decl::Variable(variable), _) if variable.initializer.is_some()),
        );
        let entity = match defined.or(found.first()) {
            Some(Entity::Pending(Decl::Variable(variable), scope)) => {
                self.file_variable(variable, *scope, span)?
            }
            Some(Entity::Enumerator(definition, scope)) => {
                match self.enum_entity(definition, *scope, span)? {
                    Entity::Enum(_, members) => self.find(members, name).swap_remove(0),
                    other => other,
                }
            }
            Some(entity) => entity.clone(),
            None => return self.predefined(name, span),
        };
        match entity {
            Entity::Value(value) => Ok(Expr { span, ..value }),
            Entity::Field => self
                .frame
                .this
                .clone()
                .ok_or_else(|| not_a(name, "static member", span))
                .and_then(|this| self.member(this, name, span)),
            Entity::Poisoned => self
                .predefined(name, span)
                .map_err(|_| Diagnostic::silent()),
            Entity::Pending(Decl::Function(_), _) => Err(unsupported::refuse(
                span,
                "functions as values",
                &format!("to call it, write `{name}(...)`"),
            )),
            _ => Err(not_a(name, "value", span)),
        }
    }

    fn predefined(&mut self, name: &str, span: Span) -> Typed<Expr> {
        let query = |query: Query, arguments| {
            Expr::new(
                ExprKind::Intrinsic(Intrinsic::Query(query), arguments),
                Type::UINT,
                span,
            )
        };
        match (
            cuda_variable(name).filter(|_| self.is_cuda()),
            self.frame.this.clone(),
        ) {
            (Some(Query::WarpSize), _) => Ok(cast(query(Query::WarpSize, Vec::new()), &Type::INT)),
            (Some(which), _) => {
                let segment = Segment {
                    name: if name.ends_with("Dim") {
                        "dim3"
                    } else {
                        "uint3"
                    }
                    .into(),
                    arguments: None,
                };
                let Entity::Type(Declared { ty, .. }) =
                    self.type_entity(&self.find(LIBRARY, &segment.name), &segment, span)?
                else {
                    return Err(Diagnostic::silent());
                };
                let parts = (0..3).map(|axis| {
                    query(
                        which,
                        vec![Expr::constant(Value::integer(Scalar::U32, axis), span)],
                    )
                });
                Ok(Expr::new(ExprKind::Aggregate(parts.collect()), ty, span))
            }
            (_, Some(this)) if name == "this" => self.address_of(this),
            _ if matches!(name, "__func__" | "__FUNCTION__") => Ok(self.string(
                self.program
                    .functions
                    .last()
                    .map_or("", |function| &function.name)
                    .as_bytes(),
                span,
            )),
            _ => Err(self.unknown(name, span)),
        }
    }

    /// What stands before a `.` or `->`.
    pub(super) fn member_object(&mut self, syntax: &syntax::Expr, arrow: bool) -> Typed<Expr> {
        let object = self.expression(syntax)?;
        match (arrow, super::convert::decayed(&object).pointee().is_some()) {
            (true, true) => self.decay(object).map(deref),
            (false, false) => Ok(object),
            (true, false) => Err(Diagnostic::at(
                syntax.span,
                format!("this is a `{}`, not a pointer", object.ty),
            )
            .help("use `.` and not `->`")),
            (false, true) => Err(Diagnostic::at(
                syntax.span,
                format!("this `{}` has no fields of its own", object.ty),
            )
            .help("use `->`, or index it first")),
        }
    }

    pub(super) fn field(&self, object: Expr, index: usize, span: Span) -> Expr {
        let field = &self.program.layouts.fields(&object.ty)[index];
        match object.kind {
            // `threadIdx.x` reads one register, not three.
            ExprKind::Aggregate(mut parts)
                if parts.len() == 3
                    && parts.iter().all(|part| {
                        matches!(part.kind, ExprKind::Intrinsic(Intrinsic::Query(_), _))
                    })
                    && index < 3 =>
            {
                parts.swap_remove(index)
            }
            _ => {
                let place = object.place.map(|place| place.with(field.qualifiers));
                Expr {
                    kind: ExprKind::Member(object.into(), index),
                    ty: field.ty.clone(),
                    place,
                    span,
                }
            }
        }
    }

    fn has_field(&self, ty: &Type, name: &str) -> Option<usize> {
        let fields = self.program.layouts.fields(ty);
        let inside = || {
            fields.iter().position(|field| {
                field.name.is_empty() && self.has_field(&field.ty, name).is_some()
            })
        };
        fields
            .iter()
            .position(|field| field.name == name)
            .or_else(inside)
    }

    pub(super) fn member(&mut self, object: Expr, name: &str, span: Span) -> Typed<Expr> {
        if let Type::Vector(_, length) = object.ty {
            let components = swizzle_components(name, length).ok_or_else(|| {
                let error = Diagnostic::at(span, format!("a `{}` has no component `{name}`", object.ty));
                error.help(format!(
                    "use the first {length} of `xyzw` or `s0123456789abcdef`, or `lo`, `hi`, `even`, `odd`"
                ))
            })?;
            return Ok(swizzle(object, components, span));
        }
        if let Some(index) = self.has_field(&object.ty, name) {
            let is_direct = self.program.layouts.fields(&object.ty)[index].name == name;
            let field = self.field(object, index, span);
            return if is_direct {
                Ok(field)
            } else {
                self.member(field, name, span)
            };
        }
        if let (Some(info), false) = (
            self.info(&object.ty),
            self.members(&object.ty, name).is_empty(),
        ) {
            return self.within(info.scope, span, |typer| {
                typer.name(&Path::plain(name, span))
            });
        }
        let fields = || {
            self.program
                .layouts
                .fields(&object.ty)
                .iter()
                .map(|field| field.name.as_str())
        };
        let help = match closest(name, fields()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if fields().next().is_some() => format!(
                "it has {}",
                list(fields().map(|field| format!("`{field}`")))
            ),
            None => "only structs, unions and vectors have members".into(),
        };
        Err(self.broken.get(name).map_or_else(
            || Diagnostic::at(span, format!("a `{}` has no member `{name}`", object.ty)).help(help),
            |broken| broken.error.clone(),
        ))
    }

    fn index(&mut self, array: Expr, index: Expr, span: Span) -> Typed<Expr> {
        if let Some(call) = self.overloaded("[]", &[&array, &index], span)? {
            return Ok(call);
        }
        let (array, index) = (self.operand(array)?, self.operand(index)?);
        let (array, index) = if index.ty.pointee().is_some() && array.ty.is_integer() {
            (index, array)
        } else {
            (array, index)
        };
        let pointer = match (&array.ty, index.as_constant().map(Value::as_integer)) {
            (Type::Vector(_, length), Some(at)) if (0..i128::from(*length)).contains(&at) => {
                return Ok(swizzle(array, vec![at as u8], span));
            }
            (&Type::Vector(element, _), _) => {
                let pointer = Type::Scalar(element).pointer(array.place.unwrap_or_default());
                cast(self.address_of(array)?, &pointer)
            }
            (Type::Pointer(..), _) => array,
            (ty, _) => {
                return Err(
                    Diagnostic::at(array.span, format!("a `{ty}` cannot be indexed")).help(
                        "only arrays and pointers take `[ ]`; a buffer is passed as a pointer",
                    ),
                );
            }
        };
        self.offset(pointer, index, span).map(deref)
    }

    fn explicit_cast(&mut self, ty: &TypeExpr, operand: &syntax::Expr) -> Typed<Expr> {
        let declared = self.resolve(ty)?;
        if matches!(operand.kind, syntax::ExprKind::Braces(_)) {
            return self.initial_value(operand, &Declared::plain(declared.ty));
        }
        let operand = self.expression(operand)?;
        if declared.is_reference {
            let operand = self.upcast(operand, &declared.ty)?;
            return self
                .address_of(operand)
                .map(|pointer| deref(cast(pointer, &declared.stored())));
        }
        self.convert_explicitly(operand, &declared.ty)
    }

    fn measure(&mut self, measure: Measure, ty: &TypeExpr, span: Span) -> Typed<Expr> {
        let ty = self.resolve(ty)?.ty;
        self.require_complete(&ty, span)?;
        let (scalar, amount) = match measure {
            Measure::Size => (Scalar::U64, self.size(&ty)),
            Measure::Alignment => (Scalar::U64, self.program.layouts.alignment(&ty)),
            Measure::VectorLength => (Scalar::I32, ty.components().next_power_of_two() as u64),
        };
        Ok(Expr::constant(Value::integer(scalar, amount.into()), span))
    }
}

fn swizzle_components(name: &str, length: u8) -> Option<Vec<u8>> {
    let half = length.div_ceil(2);
    // The fourth component of a three-vector is undefined, so any will do.
    let run = |first: u8, step: u8| {
        Some(
            (0..half)
                .map(|i| (first + i * step).min(length - 1))
                .collect(),
        )
    };
    let letters = |alphabet: &str, text: &str| {
        text.chars()
            .map(|c| alphabet.find(c.to_ascii_lowercase()).map(|at| at as u8))
            .collect::<Option<Vec<u8>>>()
    };
    let components: Vec<u8> = match name {
        "lo" => run(0, 1),
        "hi" => run(half, 1),
        "even" => run(0, 2),
        "odd" => run(1, 2),
        _ if name.starts_with(['s', 'S']) => letters("0123456789abcdef", &name[1..]),
        _ => letters("xyzw", name).or_else(|| letters("rgba", name)),
    }?;
    ([1, 2, 3, 4, 8, 16].contains(&components.len())
        && components.iter().all(|&each| each < length))
    .then_some(components)
}

fn swizzle(vector: Expr, components: Vec<u8>, span: Span) -> Expr {
    let (ty, place) = (
        Type::of_length(vector.ty.element().unwrap_or(Scalar::I32), components.len()),
        vector.place,
    );
    let kind = match vector.kind {
        ExprKind::Swizzle(inner, first) => ExprKind::Swizzle(
            inner,
            components
                .iter()
                .map(|&each| first[usize::from(each)])
                .collect(),
        ),
        _ => ExprKind::Swizzle(vector.into(), components),
    };
    Expr {
        kind,
        ty,
        place,
        span,
    }
}

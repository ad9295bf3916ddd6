//! Types calls of the built-ins in [`builtins`](crate::lang::builtins).

use super::call::mismatch;
use super::convert::cast;
use super::{Typed, Typer};
use crate::lang::builtins::{
    AtomicOp, Builtin, FenceScope, Generic, Intrinsic, Party, Rounding, WarpOp,
};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{BinaryOp, Scalar, Value};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};
use crate::source::{Diagnostic, Span};

/// An intrinsic, the types that its arguments are converted to, and the type of its result.
type Signature = (Intrinsic, Vec<Type>, Type);

impl Typer {
    pub(super) fn builtin(
        &mut self,
        name: &str,
        builtin: Builtin,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Typed<Expr> {
        let mut arguments: Vec<Expr> = arguments
            .into_iter()
            .map(|argument| self.operand(argument))
            .collect::<Typed<_>>()?;
        let wrong = mismatch(
            name,
            arguments.iter().map(|argument| argument.ty.to_string()),
            span,
        );
        if let Builtin::Atomic {
            implied: Some(implied),
            ..
        } = builtin
        {
            arguments.push(Expr::constant(
                Value::integer(Scalar::I32, implied.into()),
                span,
            ));
        }
        let types: Vec<Type> = arguments
            .iter()
            .map(|argument| argument.ty.clone())
            .collect();
        let signature = match (&builtin, &types[..]) {
            (Builtin::Generic(Generic::Work), _) => {
                let one = Expr::constant(Value::integer(Scalar::I32, 1), span);
                return Ok(arguments
                    .into_iter()
                    .find(|argument| argument.ty.scalar().is_some())
                    .map_or(one, |number| Expr {
                        place: None,
                        ..number
                    }));
            }
            (Builtin::Generic(generic), _) => {
                return generic_call(*generic, arguments).ok_or(wrong);
            }
            (Builtin::Reinterpret(to), [from])
                if from.element().is_some() && self.size(from) == self.size(to) =>
            {
                return Ok(bitcast(arguments.remove(0), to));
            }
            (
                Builtin::Convert {
                    to,
                    saturate,
                    rounding,
                },
                [from],
            ) if from.components() == to.components() => {
                match conversion(from, to, *saturate, *rounding) {
                    Some(signature) => Some(signature),
                    None if from.element().is_some() => return Ok(cast(arguments.remove(0), to)),
                    None => None,
                }
            }
            (Builtin::Math { function, forced }, _) => self.math(function, *forced, &types),
            (Builtin::Query(query), _) => Some((
                Intrinsic::Query(*query),
                vec![Type::UINT; usize::from(query.has_dimension())],
                Type::UINT,
            )),
            (Builtin::Atomic { op, scope, .. }, _) => {
                Some(self.atomic(*op, *scope, name, &arguments, span)?)
            }
            (Builtin::VectorLoad(length), [_, _]) | (Builtin::VectorStore(length), [_, _, _]) => {
                let (pointer, index) = (
                    arguments.remove(arguments.len() - 1),
                    arguments.remove(arguments.len() - 1),
                );
                let vector = Type::Vector(
                    pointer
                        .ty
                        .pointee()
                        .and_then(|(to, _)| to.scalar())
                        .ok_or(wrong.clone())?,
                    *length,
                );
                let count = Expr::constant(Value::integer(Scalar::U64, (*length).into()), span);
                let index = super::operator::binary_node(
                    BinaryOp::Multiply,
                    self.convert(index, &Type::ULONG)?,
                    count,
                    span,
                );
                let pointer_type = pointer.ty.clone();
                arguments.push(self.offset(pointer, index, span)?);
                Some(match builtin {
                    Builtin::VectorLoad(_) => (Intrinsic::VectorLoad, vec![pointer_type], vector),
                    _ => (
                        Intrinsic::VectorStore,
                        vec![vector, pointer_type],
                        Type::Void,
                    ),
                })
            }
            (Builtin::Plain(intrinsic), _) => plain(*intrinsic, &types)
                .map(|(parameters, result)| (*intrinsic, parameters, result)),
            _ => None,
        };
        let (intrinsic, parameters, result) = signature
            .filter(|(_, parameters, _)| parameters.len() == arguments.len())
            .ok_or(wrong.clone())?;
        let converted =
            arguments
                .into_iter()
                .zip(&parameters)
                .map(|(argument, ty)| match intrinsic {
                    Intrinsic::Math(_) if argument.ty.is_vector() => Ok(cast(argument, ty)),
                    _ => self.convert(argument, ty).map_err(|_| wrong.clone()),
                });
        let call = Expr::new(
            ExprKind::Intrinsic(intrinsic, converted.collect::<Typed<_>>()?),
            result,
            span,
        );
        Ok(
            if let Builtin::Query(query) = builtin
                && query.has_dimension()
            {
                cast(call, &Type::ULONG)
            } else {
                call
            },
        )
    }

    fn math(
        &self,
        function: &'static MathFunction,
        forced: Option<Scalar>,
        types: &[Type],
    ) -> Option<Signature> {
        let deciding = types.get(..function.arity - usize::from(function.ends_with_int()))?;
        let elements: Vec<Scalar> = deciding.iter().map(Type::element).collect::<Option<_>>()?;
        let ty = match deciding.iter().find(|ty| ty.is_vector()) {
            Some(vector) => deciding
                .iter()
                .all(|ty| !ty.is_vector() || ty == vector)
                .then(|| vector.clone())?,
            None => Type::Scalar(match (forced, elements.iter().copied().max()?) {
                (Some(forced), _) => forced,
                (_, widest) if widest.is_float() => widest,
                _ if !function.takes_integers() => {
                    if self.is_cuda() {
                        Scalar::F64
                    } else {
                        Scalar::F32
                    }
                }
                (_, widest)
                    if !self.is_cuda()
                        && widest != Scalar::Bool
                        && elements.iter().all(|&each| each == widest) =>
                {
                    widest
                }
                (_, widest) => widest.promoted(),
            }),
        };
        let element = ty.element()?;
        let fits = if element.is_float() {
            function.takes_floats()
        } else {
            function.takes_integers()
        };
        let result = ty.with_element(function.result_scalar(element, ty.is_vector()));
        (fits
            && types
                .iter()
                .all(|each| [1, ty.components()].contains(&each.components())))
        .then(|| (Intrinsic::Math(function), vec![ty; function.arity], result))
    }

    fn atomic(
        &self,
        op: AtomicOp,
        scope: FenceScope,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Typed<Signature> {
        let Some((Type::Scalar(scalar), qualifiers)) =
            arguments.first().and_then(|pointer| pointer.ty.pointee())
        else {
            return Err(Diagnostic::at(
                span,
                format!("`{name}` needs the address of a number first"),
            )
            .help(format!("write `{name}(&x[i], ...)`")));
        };
        let takes_floats =
            op == AtomicOp::Exchange || self.is_cuda() && op == AtomicOp::Combine(BinaryOp::Add);
        let takes_shorts =
            self.is_cuda() && op == AtomicOp::CompareExchange && *scalar == Scalar::U16;
        if scalar.is_float() && !takes_floats
            || scalar.size() < 4 && !takes_shorts
            || qualifiers.constant
            || qualifiers.space == Space::Constant
        {
            let error = Diagnostic::at(
                span,
                format!("`{name}` does not work on a `{}`", arguments[0].ty),
            );
            return Err(error.help(
                "use a 32- or 64-bit integer that is not `const`; for a float, loop on a compare-and-swap of its bits",
            ));
        }
        let operands = vec![
            Type::Scalar(*scalar);
            if op == AtomicOp::CompareExchange {
                2
            } else {
                1
            }
        ];
        Ok((
            Intrinsic::Atomic(op, scope),
            [vec![arguments[0].ty.clone()], operands].concat(),
            Type::Scalar(*scalar),
        ))
    }
}

fn bitcast(value: Expr, to: &Type) -> Expr {
    Expr {
        span: value.span,
        kind: ExprKind::Bitcast(value.into()),
        ty: to.clone(),
        place: None,
    }
}

fn generic_call(generic: Generic, mut arguments: Vec<Expr>) -> Option<Expr> {
    let model = arguments.first()?.ty.clone();
    let value = arguments.pop()?;
    let element = model.element().and(value.ty.element())?;
    match generic {
        Generic::Length => Some(Expr::constant(
            Value::integer(Scalar::I32, model.components() as i128),
            value.span,
        )),
        Generic::Bits => Some(bitcast(
            value,
            &model.with_element(Scalar::integer(element.size(), false)),
        )),
        Generic::Splat => {
            (!value.ty.is_vector()).then(|| cast(value, &model.with_element(element)))
        }
        _ if model.components() != value.ty.components() => None,
        Generic::Cast | Generic::Work => Some(cast(value, &model)),
        Generic::Reinterpret => {
            (model.element()?.size() == element.size()).then(|| bitcast(value, &model))
        }
    }
}

/// `None` where a plain cast does the same.
fn conversion(
    from: &Type,
    to: &Type,
    saturate: bool,
    rounding: Option<Rounding>,
) -> Option<Signature> {
    let (source, target) = (from.element()?, to.element()?);
    let default = if target.is_float() {
        Rounding::Nearest
    } else {
        Rounding::Zero
    };
    let rounding = rounding
        .filter(|_| source.is_float() || target.is_float())
        .unwrap_or(default);
    let from = if source == Scalar::Bool {
        Type::INT
    } else {
        from.clone()
    };
    (saturate || rounding != default).then(|| {
        (
            Intrinsic::Convert { saturate, rounding },
            vec![from],
            to.clone(),
        )
    })
}

fn plain(intrinsic: Intrinsic, types: &[Type]) -> Option<(Vec<Type>, Type)> {
    Some(match (intrinsic, types) {
        (Intrinsic::Barrier { counts: true }, _) => (vec![Type::BOOL], Type::INT),
        (Intrinsic::Barrier { .. } | Intrinsic::Fence(_), _) => (vec![Type::UINT], Type::Void),
        (Intrinsic::Assert, _) => (vec![Type::BOOL], Type::Void),
        (Intrinsic::Agree, _) => (vec![Type::ULONG], Type::Void),
        (Intrinsic::Select, [no, yes, test]) => {
            let ty = if no == yes {
                no.clone()
            } else {
                super::operator::common_type(no, yes)?
            };
            let is_mask = test.components() == ty.components()
                && ty.element().is_some()
                && !test.element()?.is_float();
            is_mask.then(|| {
                (
                    vec![
                        ty.clone(),
                        ty.clone(),
                        if ty.is_vector() {
                            test.clone()
                        } else {
                            Type::BOOL
                        },
                    ],
                    ty,
                )
            })?
        }
        (Intrinsic::Printf, [format, rest @ ..]) if format.pointee().is_some() => {
            let promote = |ty: &Type| match ty {
                Type::Scalar(scalar) => Some(Type::Scalar(scalar.promoted())),
                _ => (ty.is_vector() || ty.pointee().is_some()).then(|| ty.clone()),
            };
            (
                std::iter::once(format)
                    .chain(rest)
                    .map(promote)
                    .collect::<Option<_>>()?,
                Type::INT,
            )
        }
        (Intrinsic::Warp(op, party), _) => {
            let mask = vec![Type::ULONG; usize::from(party == Party::Masked)];
            let value = types
                .get(mask.len())
                .filter(|value| {
                    value.scalar().is_some() || value.is_vector() && op == WarpOp::Shuffle
                })?
                .clone();
            let (operands, result) = match op {
                WarpOp::Sync => (vec![Type::UINT], Type::Void),
                WarpOp::Ballot => (vec![Type::BOOL], Type::ULONG),
                WarpOp::Match => (vec![value], Type::ULONG),
                WarpOp::Shuffle => (vec![value.clone(), Type::UINT], value),
                WarpOp::Reduce(op) | WarpOp::Scan { op, .. } => {
                    let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
                    (!is_bitwise || value.is_integer()).then(|| (vec![value.clone()], value))?
                }
            };
            ([mask, operands].concat(), result)
        }
        _ => return None,
    })
}

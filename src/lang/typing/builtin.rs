//! Types calls of the built-ins in [`builtins`](crate::lang::builtins).

use std::mem;

use super::Typer;
use super::error::{TypeError, TypeResult};
use super::node::{
    arithmetic_nominal, binary, bitcast, boolean, cast, pointer_offset, rvalue, widen_halves,
};
use super::signature::{self, Signature};
use crate::lang::builtins::{AtomicOp, Builtin, FenceScope, Generic, Intrinsic, Rounding};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::source::Span;

const DOUBLE_ATOMICS_ARCH: u32 = 600;
const SHORT_ATOMICS_ARCH: u32 = 700;

/// A call of a built-in, whose arguments are still to be converted.
struct BuiltinCall<'a> {
    name: &'a str,
    arguments: Vec<Expr>,
    /// The types of the arguments as they were written.
    types: Vec<Type>,
    span: Span,
}

impl BuiltinCall<'_> {
    /// The error for arguments that no version of the built-in takes.
    fn mismatch(&self) -> Spanned<TypeError> {
        let error = TypeError::NoViableOverload {
            name: self.name.into(),
            arguments: self.types.iter().cloned().map(Some).collect(),
        };
        error.at(self.span)
    }

    /// Takes the only argument, which must be a number or a vector.
    fn take_number(&mut self) -> TypeResult<Expr> {
        match &self.types[..] {
            [only] if only.is_arithmetic() => Ok(self.arguments.remove(0)),
            _ => Err(self.mismatch()),
        }
    }
}

impl Typer {
    pub(super) fn builtin_call(
        &mut self,
        name: &str,
        builtin: Builtin,
        arguments: Vec<Expr>,
        span: Span,
    ) -> TypeResult<Expr> {
        // These ask about a type as it is, before any conversion.
        if let (Builtin::Generic(question @ (Generic::IsNumber | Generic::IsBuiltIn)), [argument]) =
            (&builtin, &arguments[..])
        {
            return Ok(boolean(self.has_property(*question, &argument.ty), span));
        }
        let operands = arguments.into_iter().map(|each| self.builtin_operand(each));
        let arguments: Vec<Expr> = operands.collect::<TypeResult<_>>()?;
        let mut call = BuiltinCall {
            name,
            types: arguments.iter().map(|each| each.ty.clone()).collect(),
            arguments,
            span,
        };
        match builtin {
            Builtin::Plain(intrinsic) => self.plain_intrinsic(intrinsic, call),
            Builtin::Query(query) => {
                let answer = self.plain_intrinsic(Intrinsic::Query(query), call)?;
                // OpenCL gives each size and index in a dimension as a `size_t`.
                if query.has_dimension() {
                    return Ok(cast(answer, &Type::ULONG));
                }
                Ok(answer)
            }
            Builtin::Math { function, forced } => self.math(function, forced, call),
            Builtin::Atomic { op, scope, implied } => {
                if let Some(operand) = implied {
                    let operand = Expr::integer(Scalar::I32, operand.into(), span);
                    call.arguments.push(operand);
                }
                self.atomic(op, scope, call)
            }
            Builtin::Convert {
                to,
                saturate,
                rounding,
            } => convert_call(to, saturate, rounding, call),
            Builtin::Reinterpret(to) => {
                let value = call.take_number()?;
                if self.size(&value.ty) != self.size(&to) {
                    return Err(call.mismatch());
                }
                Ok(bitcast(value, &to))
            }
            Builtin::VectorLoad(length) => self.vector_access(Intrinsic::VectorLoad, length, call),
            Builtin::VectorStore(length) => {
                self.vector_access(Intrinsic::VectorStore, length, call)
            }
            Builtin::Generic(generic) => {
                generic_call(generic, mem::take(&mut call.arguments), span)
                    .ok_or_else(|| call.mismatch())
            }
        }
    }

    fn has_property(&self, property: Generic, ty: &Type) -> bool {
        if property == Generic::IsNumber {
            return ty.is_scalar();
        }
        let info = ty
            .pointee()
            .and_then(|(pointee, _)| self.struct_info(pointee));
        info.is_none_or(|info| self.is_library(info.scope))
    }

    fn math(
        &mut self,
        function: &'static MathFunction,
        forced: Option<Scalar>,
        call: BuiltinCall,
    ) -> TypeResult<Expr> {
        let is_extreme = forced.is_none() && function.takes_integers();
        // A half converts as well to each of the overloads, so only a name such as `sqrtf` takes one.
        let is_ambiguous = (is_extreme && !signature::has_cuda_extreme(&call.arguments))
            || (forced.is_none() && call.types.iter().any(Type::has_halves));
        if is_ambiguous && self.is_users_cuda() {
            return Err(call.mismatch());
        }
        let signature = signature::math(function, forced, &call.types, self.program.dialect);
        let result = self.intrinsic(Intrinsic::Math(function), signature, call)?;
        Ok(widen_math_on_halves(function, result))
    }

    fn plain_intrinsic(&mut self, intrinsic: Intrinsic, call: BuiltinCall) -> TypeResult<Expr> {
        self.intrinsic(intrinsic, signature::plain(intrinsic, &call.types), call)
    }

    /// Converts the arguments as `signature` says, and makes the node.
    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        signature: Option<Signature>,
        mut call: BuiltinCall,
    ) -> TypeResult<Expr> {
        let Signature { parameters, result } = signature.ok_or_else(|| call.mismatch())?;
        if parameters.len() != call.arguments.len() {
            return Err(call.mismatch());
        }
        let nominal = match parameters.first().and_then(Type::pointee) {
            Some((_, qualifiers)) => qualifiers.nominal,
            None => arithmetic_nominal(
                call.arguments.iter().filter(|each| each.ty == result),
                &result,
            ),
        };
        let mut converted = Vec::new();
        for (argument, ty) in mem::take(&mut call.arguments).into_iter().zip(&parameters) {
            // Vectors never convert implicitly, but the tree holds the `int4` of `ldexp` as floats.
            if matches!(intrinsic, Intrinsic::Math(_)) && argument.ty.is_vector() {
                converted.push(cast(argument, ty));
            } else {
                converted.push(self.convert(argument, ty).map_err(|_| call.mismatch())?);
            }
        }
        let kind = ExprKind::Intrinsic(intrinsic, converted);
        Ok(Expr::new(kind, result, call.span).with_nominal(nominal))
    }

    fn atomic(&mut self, op: AtomicOp, scope: FenceScope, call: BuiltinCall) -> TypeResult<Expr> {
        let name = call.name.into();
        let pointer = match call.types.first() {
            Some(pointer @ Type::Pointer(pointee, _)) if pointee.is_scalar() => pointer.clone(),
            _ => return Err(TypeError::AtomicWithoutAddress(name).at(call.span)),
        };
        let dialect = Some(self.program.dialect).filter(|_| !self.function.is_built_in);
        let signature = signature::atomic(op, &pointer, dialect);
        if signature.is_none() {
            let accepted = if self.is_cuda() {
                signature::cuda_atomic_types(op)
            } else {
                &[]
            };
            return Err(TypeError::AtomicOnWrongType {
                name,
                pointer,
                accepted,
            }
            .at(call.span));
        }
        match pointer.pointee().and_then(|(pointee, _)| pointee.scalar()) {
            Some(Scalar::F64) => self.require_arch(
                &format!("{name}(double*, double)"),
                DOUBLE_ATOMICS_ARCH,
                call.span,
            )?,
            Some(Scalar::U16) => self.require_arch(
                &format!("{name}(unsigned short*, ...)"),
                SHORT_ATOMICS_ARCH,
                call.span,
            )?,
            _ => {}
        }
        self.intrinsic(Intrinsic::Atomic(op, scope), signature, call)
    }

    /// `vload4(index, pointer)` or `vstore4(vector, index, pointer)`. The index counts whole vectors.
    fn vector_access(
        &mut self,
        intrinsic: Intrinsic,
        length: u8,
        mut call: BuiltinCall,
    ) -> TypeResult<Expr> {
        let is_store = intrinsic == Intrinsic::VectorStore;
        let index_position = usize::from(is_store);
        if call.arguments.len() != index_position + 2 {
            return Err(call.mismatch());
        }
        let index = call.arguments.remove(index_position);
        let pointer = call.arguments.remove(index_position);
        let Some((&Type::Scalar(element), _)) = pointer.ty.pointee() else {
            return Err(call.mismatch());
        };
        let vector = Type::Vector(element, length);
        let signature = if is_store {
            Signature::new([vector, pointer.ty.clone()], Type::Void)
        } else {
            Signature::new([pointer.ty.clone()], vector)
        };
        let index = self.convert(index, &Type::ULONG)?;
        let length = Expr::integer(Scalar::U64, length.into(), call.span);
        let elements = binary(BinaryOp::Multiply, index, length, call.span);
        call.arguments
            .push(pointer_offset(pointer, elements, call.span)?);
        self.intrinsic(intrinsic, Some(signature), call)
    }
}

/// A math function of halves is that of wider floats, rounded. Any other `call` is left as it is.
fn widen_math_on_halves(function: &'static MathFunction, call: Expr) -> Expr {
    let arguments = match &call.kind {
        ExprKind::Intrinsic(_, arguments) if arguments[0].ty.has_halves() => arguments,
        _ => return call,
    };
    // Only a `double` holds a product and a sum without rounding.
    let wide = if function.arity == 3 {
        Scalar::F64
    } else {
        Scalar::F32
    };
    let widen = |argument: &Expr| cast(argument.clone(), &argument.ty.with_element(wide));
    let kind = ExprKind::Intrinsic(
        Intrinsic::Math(function),
        arguments.iter().map(widen).collect(),
    );
    let result = call
        .ty
        .with_element(function.result_scalar(wide, call.ty.is_vector()));
    cast(Expr::new(kind, result, call.span), &call.ty)
}

/// `convert_int4_sat_rte(value)` and the like.
fn convert_call(
    to: Type,
    saturate: bool,
    rounding: Option<Rounding>,
    mut call: BuiltinCall,
) -> TypeResult<Expr> {
    let mut value = widen_halves(call.take_number()?);
    if value.ty.components() != to.components() {
        return Err(call.mismatch());
    }
    let Some(intrinsic) = signature::conversion(&value.ty, &to, saturate, rounding) else {
        return Ok(cast(value, &to));
    };
    if value.ty == Type::BOOL {
        value = cast(value, &Type::INT);
    }
    let kind = ExprKind::Intrinsic(intrinsic, vec![value]);
    Ok(Expr::new(kind, to, call.span))
}

/// The first argument is the model and the last is the value, which may be the same one.
fn generic_call(generic: Generic, mut arguments: Vec<Expr>, span: Span) -> Option<Expr> {
    if generic == Generic::Work {
        let number = arguments.into_iter().find(|each| each.ty.is_scalar());
        return Some(number.map_or(Expr::integer(Scalar::I32, 1, span), rvalue));
    }
    let model = arguments.first()?.ty.clone();
    let value = arguments.pop()?;
    let model_element = model.element()?;
    let element = value.ty.element()?;
    let has_same_length = model.components() == value.ty.components();
    match generic {
        Generic::Length => {
            let length = model.components() as i128;
            Some(Expr::integer(Scalar::I32, length, value.span))
        }
        Generic::Bits => {
            let unsigned = Scalar::integer(element.size(), false);
            Some(bitcast(value, &model.with_element(unsigned)))
        }
        Generic::Splat if value.ty.is_scalar() => Some(cast(value, &model.with_element(element))),
        Generic::Cast if has_same_length => Some(cast(value, &model)),
        Generic::Reinterpret if has_same_length && model_element.size() == element.size() => {
            Some(bitcast(value, &model))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, opencl};

    #[test]
    fn integers_given_to_a_float_function_become_the_dialects_default() {
        assert_eq!(cuda("").type_of("sqrt(2)"), "double");
        assert_eq!(opencl("").type_of("sqrt(2)"), "float");
        assert_eq!(cuda("").type_of("sqrtf(2.0)"), "float");
    }

    #[test]
    fn only_opencl_keeps_a_narrow_integer_type() {
        assert_eq!(opencl("").type_of("max((char)1, (char)2)"), "char");
        assert_eq!(cuda("").type_of("max((char)1, (char)2)"), "int");
        assert_eq!(opencl("").type_of("abs((short)1)"), "ushort");
    }

    #[test]
    fn a_vector_argument_decides_the_type() {
        let mut file = opencl("");
        assert_eq!(file.type_of("clamp((float4)1, 0, 2)"), "float4");
        assert_eq!(file.type_of("ldexp((float2)1, (int2)3)"), "float2");
        assert_eq!(file.type_of("isnan((double2)1)"), "long2");
        let error = file.error_of("fmax((float4)1, (float2)1)");
        assert!(matches!(error, TypeError::NoViableOverload { .. }));
    }

    #[test]
    fn a_conversion_is_an_intrinsic_only_where_a_cast_would_differ() {
        let is_intrinsic = |text| {
            let typed = opencl("").expression(text).unwrap();
            matches!(typed.kind, ExprKind::Intrinsic(..))
        };
        assert!(is_intrinsic("convert_int_rte(1.5f)"));
        assert!(is_intrinsic("convert_char_sat(300)"));
        assert!(!is_intrinsic("convert_int_rtz(1.5f)"));
        assert!(!is_intrinsic("convert_long_rtp(1)"));
    }

    #[test]
    fn reinterpreting_keeps_the_size() {
        let mut file = opencl("");
        assert_eq!(file.value("as_int(1.0f)"), 0x3F80_0000);
        assert!(file.expression("as_int(1.0)").is_err());
    }

    #[test]
    fn only_cuda_adds_floats_atomically() {
        assert_eq!(cuda("").type_of("atomicAdd((float*)0, 1)"), "float");
        let error = opencl("").error_of("atomic_add((global float*)0, 1)");
        assert!(matches!(error, TypeError::AtomicOnWrongType { .. }));
        let error = cuda("").error_of("atomicAdd(1, 1)");
        assert_eq!(error, TypeError::AtomicWithoutAddress("atomicAdd".into()));
    }

    #[test]
    fn a_forgotten_argument_is_shown_in_a_call() {
        let remedy = "it is called like `get_global_id(0)`";
        assert_eq!(
            opencl("").error_of("get_global_id()").describe().help,
            [remedy]
        );
    }
}

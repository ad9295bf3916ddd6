//! Converts a value to the type that is needed, and passes it to a parameter or a variable.

use super::Typer;
use super::candidate::{CallArgument, CallSite, Candidate};
use super::cost::ConversionMode;
use super::entity::DeclaredType;
use super::error::{TypeError, TypeResult};
use super::node::{cast, deref};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::CONVERSION_FUNCTION;
use crate::lang::tree::Expr;
use crate::lang::types::{Space, Type};

impl Typer {
    /// Converts as an assignment does.
    pub(super) fn convert(&mut self, value: Expr, to: &Type) -> TypeResult<Expr> {
        self.conversion(value, to, ConversionMode::Implicit)
    }

    /// Converts as a cast does.
    pub(super) fn convert_explicitly(&mut self, value: Expr, to: &Type) -> TypeResult<Expr> {
        self.conversion(value, to, ConversionMode::Explicit)
    }

    /// Converts as a condition does, which may use an `explicit operator bool`.
    pub(super) fn convert_to_bool(&mut self, value: Expr) -> TypeResult<Expr> {
        self.convert_explicitly(value, &Type::BOOL)
    }

    fn conversion(&mut self, value: Expr, to: &Type, mode: ConversionMode) -> TypeResult<Expr> {
        let value = self.decay(value)?;
        let value = self.derived_to_base(value, to)?;
        if self.standard_cost(&value, to).is_some() {
            return Ok(cast(value, to));
        }
        if let Some(converter) = self.user_conversion(&value, to, mode) {
            return Ok(cast(self.call_converter(&converter, value)?, to));
        }
        if mode == ConversionMode::Explicit {
            if is_cast_only_conversion(&value.ty, to) {
                return Ok(cast(value, to));
            }
            if is_between_pointer_and_integer(&value.ty, to) {
                return Ok(cast(cast(value, &Type::ULONG), to));
            }
        }
        let error = TypeError::NoConversion {
            from: value.ty,
            to: to.clone(),
        };
        Err(error.at(value.span))
    }

    /// If `to` is a base of the struct that `value` is or points to, this picks out that base.
    fn derived_to_base(&mut self, value: Expr, to: &Type) -> TypeResult<Expr> {
        if let Some((derived, _)) = value.ty.pointee()
            && let Some((base, _)) = to.pointee()
            && self.is_derived_from(derived, base)
        {
            let part = self.upcast(deref(value), base)?;
            return self.address_of(part);
        }
        self.upcast(value, to)
    }

    /// Calls a conversion function on `value`, or a constructor with it.
    fn call_converter(&mut self, converter: &Candidate, value: Expr) -> TypeResult<Expr> {
        let call = CallSite::new(CONVERSION_FUNCTION, &[], value.span);
        if converter.takes_this() {
            return self.call_candidate(converter, &call.with_object(&value));
        }
        let arguments = &[CallArgument::Value(value)];
        self.call_candidate(converter, &CallSite { arguments, ..call })
    }

    /// Readies `expr` for a built-in operator: an array decays, and a struct's first conversion function is applied.
    pub(super) fn builtin_operand(&mut self, expr: Expr) -> TypeResult<Expr> {
        let conversions = self.methods(&expr.ty, CONVERSION_FUNCTION);
        if conversions.is_empty() {
            return self.decay(expr);
        }
        let call = CallSite::new(CONVERSION_FUNCTION, &[], expr.span).with_object(&expr);
        self.call_best(&conversions, &call)
    }

    /// Initialises a parameter or a variable from `value`. For a reference, the result is a pointer.
    pub(super) fn pass(&mut self, value: Expr, to: &DeclaredType) -> TypeResult<Expr> {
        if to.is_reference {
            return self.bind_reference(value, to);
        }
        let value = self.convert(value, &to.ty)?;
        self.copy_construct(value)
    }

    fn bind_reference(&mut self, value: Expr, to: &DeclaredType) -> TypeResult<Expr> {
        if !to.qualifiers.constant && self.argument_cost(&value, to, false).is_none() {
            let error = TypeError::ReferenceCannotBind {
                from: value.ty,
                to: to.ty.clone(),
            };
            return Err(error.at(value.span));
        }
        let mut referent = self.upcast(value, &to.ty)?;
        if referent.ty != to.ty {
            referent = self.convert(referent, &to.ty)?;
        }
        Ok(cast(self.address_of(referent)?, &to.stored()))
    }
}

/// Whether a cast, and nothing less, makes a `to` straight from a `from`.
fn is_cast_only_conversion(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (_, Type::Void) => true,
        // No cast leads from one named address space to another.
        (Type::Pointer(_, had), Type::Pointer(_, wanted)) => {
            had.space == wanted.space || [had.space, wanted.space].contains(&Space::Generic)
        }
        _ => false,
    }
}

fn is_between_pointer_and_integer(from: &Type, to: &Type) -> bool {
    (from.is_pointer() && to.is_integer()) || (from.is_integer() && to.is_pointer())
}

#[cfg(test)]
mod tests {
    use crate::lang::typing::testing::{cuda, errors_in, opencl};

    fn is_valid_cuda(body: &str) -> bool {
        let types = "struct Loose { __device__ Loose(int) {} };
            struct Strict { explicit __device__ Strict(int) {} };";
        errors_in(types, body).is_empty()
    }

    fn is_valid_opencl(body: &str) -> bool {
        let kernel = format!("kernel void k(global int* x) {{ {body} }}");
        opencl(&kernel).errors().is_empty()
    }

    #[test]
    fn cpp_needs_a_cast_between_pointers_where_c_does_not() {
        assert!(is_valid_cuda(
            "const int* a = x; void* b = x; float* c = (float*)x;"
        ));
        assert!(!is_valid_cuda("float* p = x;"));
        assert!(!is_valid_cuda("const int* a = x; int* b = a;"));
        assert!(is_valid_opencl("global float* p = x;"));
    }

    #[test]
    fn not_even_a_cast_changes_a_named_address_space() {
        assert!(is_valid_opencl(
            "int* any = x; local int* p = (local int*)any;"
        ));
        assert!(!is_valid_opencl("local int* p = (local int*)x;"));
    }

    #[test]
    fn only_a_constant_zero_is_a_pointer_without_a_cast() {
        assert!(is_valid_cuda(
            "x = 0; x = nullptr; x = (int*)8; long n = (long)x;"
        ));
        assert!(!is_valid_cuda("x = 8;"));
    }

    #[test]
    fn only_a_const_reference_takes_a_converted_value() {
        assert!(is_valid_cuda(
            "int& a = *x; const float& b = *x; const int& c = 1;"
        ));
        assert!(!is_valid_cuda("float& a = *x;"));
        assert!(!is_valid_cuda("int& a = 1;"));
    }

    #[test]
    fn an_explicit_constructor_needs_a_cast() {
        assert!(is_valid_cuda("Loose a = 1; Strict b = (Strict)1;"));
        assert!(!is_valid_cuda("Strict b = 1;"));
    }

    #[test]
    fn a_conversion_function_lets_a_struct_be_an_operand() {
        let mut file = cuda("struct Half { __device__ operator float() const { return 0.5f; } };");
        assert_eq!(file.type_of("Half() * 2"), "float");
    }
}

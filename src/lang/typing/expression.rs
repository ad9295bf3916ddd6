//! Types an expression by its kind. Literals, casts and `sizeof` are done here, and the rest handed on.

use super::Typer;
use super::entity::DeclaredType;
use super::error::{TypeError, TypeResult, already_reported};
use super::node::{cast, deref};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{self, TypeExpr, TypeTrait};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::Span;

impl Typer {
    pub(super) fn expression(&mut self, syntax: &syntax::Expr) -> TypeResult<Expr> {
        let mut typed = self.nested(syntax.span, |typer| typer.expression_kind(syntax))?;
        typed.span = syntax.span;
        Ok(typed)
    }

    fn expression_kind(&mut self, syntax: &syntax::Expr) -> TypeResult<Expr> {
        use syntax::ExprKind::*;
        let span = syntax.span;
        match &syntax.kind {
            Literal(value) => Ok(Expr::constant(*value, span)),
            String(bytes) => Ok(self.string_literal(bytes, span)),
            Name(name) => self.id_expression(name),
            Prefix(operator, operand) => self.prefix(*operator, operand, span),
            Increment {
                operator,
                operand,
                is_postfix,
            } => self.increment(*operator, operand, *is_postfix, span),
            Infix(operator, left, right) => self.infix(*operator, left, right, span),
            Assign(op, target, value) => self.assignment(*op, target, value, span),
            Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, span)
            }
            Call(callee, arguments) => self.call(callee, arguments, span),
            Subscript(array, index) => self.subscript(array, index, span),
            Member {
                object,
                member,
                is_arrow,
            } => {
                let object = self.member_object(object, *is_arrow)?;
                self.member(object, &member.identifier, span)
            }
            Cast(ty, operand) => self.explicit_cast(ty, operand),
            Construct(ty, arguments) => {
                let declared = self.resolve(ty)?;
                let value = self.construct(&declared.ty, arguments, span)?;
                Ok(value.with_nominal(declared.qualifiers.nominal))
            }
            TypeTrait(type_trait, ty) => self.type_trait(*type_trait, ty, span),
            Lambda(lambda) => self.lambda(lambda, span),
            Braces(_) => Err(TypeError::BracesWithoutType.at(span)),
        }
    }

    /// Types an expression whose value is wanted, so that an array decays.
    pub(super) fn value(&mut self, syntax: &syntax::Expr) -> TypeResult<Expr> {
        let expr = self.expression(syntax)?;
        self.decay(expr)
    }

    pub(super) fn condition(&mut self, syntax: &syntax::Expr) -> TypeResult<Expr> {
        let expr = self.expression(syntax)?;
        self.convert_to_bool(expr)
    }

    /// Types two operands, so that an error in the first does not hide one in the second.
    pub(super) fn both_operands(
        &mut self,
        left: &syntax::Expr,
        right: &syntax::Expr,
    ) -> TypeResult<(Expr, Expr)> {
        let left = self.expression(left);
        let left = self.or_report(left);
        let right = self.expression(right)?;
        Ok((left.ok_or_else(already_reported)?, right))
    }

    pub(super) fn string_literal(&self, bytes: &[u8], span: Span) -> Expr {
        let length_with_nul = bytes.len() as u64 + 1;
        let ty = Type::Array(Type::Scalar(Scalar::I8).into(), length_with_nul);
        let space = if self.is_cuda() {
            Space::Generic
        } else {
            Space::Constant
        };
        let qualifiers = Qualifiers {
            constant: true,

            space,
            ..Qualifiers::default()
        };
        Expr::lvalue(ExprKind::String(bytes.into()), ty, qualifiers, span)
    }

    /// `(T)operand`, where the operand may be braces.
    fn explicit_cast(&mut self, ty: &TypeExpr, operand: &syntax::Expr) -> TypeResult<Expr> {
        let declared = self.resolve(ty)?;
        if operand.is_braces() {
            let value = self.initial_value(operand, &DeclaredType::plain(declared.ty))?;
            return Ok(value.with_nominal(declared.qualifiers.nominal));
        }
        let operand = self.expression(operand)?;
        if !declared.is_reference {
            let value = self.convert_explicitly(operand, &declared.ty)?;
            return Ok(value.with_nominal(declared.qualifiers.nominal));
        }
        // `(T&)x` is `*(T*)&x`.
        let object = self.upcast(operand, &declared.ty)?;
        let pointer = self.address_of(object)?;
        Ok(deref(cast(pointer, &declared.stored())))
    }

    fn type_trait(&mut self, which: TypeTrait, ty: &TypeExpr, span: Span) -> TypeResult<Expr> {
        let ty = self.resolve(ty)?.ty;
        self.require_complete(&ty, span)?;
        let size_t = |bytes: u64| Expr::integer(Scalar::U64, bytes.into(), span);
        Ok(match which {
            TypeTrait::Size => size_t(self.size(&ty)),
            TypeTrait::Alignment => size_t(self.program.layouts.alignment(&ty)),
            TypeTrait::VectorLength => {
                let padded_length = ty.components().next_power_of_two();
                Expr::integer(Scalar::I32, padded_length as i128, span)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in, opencl};

    #[test]
    fn sizeof_sees_an_array_whole_and_evaluates_nothing() {
        let mut file = cuda("__device__ short rows[3][5];");
        assert_eq!(file.value("sizeof rows[0]"), 10);
        assert_eq!(file.value("sizeof(\"ab\") + sizeof(1 / 0)"), 7);
        assert_eq!(opencl("").value("vec_step(float3)"), 4);
    }

    #[test]
    fn a_character_is_a_char_in_cpp_and_an_int_in_c() {
        assert_eq!(cuda("").type_of("'a'"), "char");
        assert_eq!(opencl("").type_of("'a'"), "int");
    }

    #[test]
    fn an_error_in_each_operand_is_reported() {
        let expected = [TypeError::AddressOfRvalue, TypeError::AssignmentToRvalue];
        assert_eq!(errors_in("", "&1 + (2 = 3);"), expected);
    }
}

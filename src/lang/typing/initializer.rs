//! Builds first values: from braces, from `T(a, b)`, and from defaults.

use std::iter::Peekable;
use std::slice;

use super::Typer;
use super::candidate::CallArgument;
use super::entity::DeclaredType;
use super::error::{ConstantPurpose, TypeError, TypeResult, unsupported};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{self, Designator, InitializerClause};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

/// The most parts that are made for an aggregate without each being written.
const MAX_PARTS: usize = 1 << 20;

/// The items of some braces that are still to be placed.
type Clauses<'a> = Peekable<slice::Iter<'a, InitializerClause>>;

/// Whether an aggregate has braces of its own. One that has none takes its parts from those round it.
#[derive(Clone, Copy, PartialEq)]
enum Bracing {
    Own,
    Elided,
}

impl Typer {
    /// The first value of a variable, parameter or field of the type `to`.
    pub(super) fn initial_value(
        &mut self,
        syntax: &syntax::Expr,
        to: &DeclaredType,
    ) -> TypeResult<Expr> {
        let span = syntax.span;
        let is_array = to.ty.is_array() && !to.is_reference;
        let value = if let syntax::ExprKind::Braces(clauses) = &syntax.kind {
            self.nested(span, |typer| typer.list_initialize(clauses, &to.ty, span))?
        } else if is_array {
            self.character_array(syntax, &to.ty)?
        } else {
            self.expression(syntax)?
        };
        if is_array {
            return Ok(value);
        }
        self.pass(value, to)
    }

    /// `char name[] = "text"`, which is the only way to start an array without braces.
    fn character_array(&self, syntax: &syntax::Expr, ty: &Type) -> TypeResult<Expr> {
        let span = syntax.span;
        if let syntax::ExprKind::String(bytes) = &syntax.kind
            && let Type::Array(element, declared_length) = ty
            && self.size(element) == 1
        {
            let length = if ty.is_unsized_array() {
                bytes.len() as u64 + 1
            } else {
                *declared_length
            };
            let scalar = element.scalar().unwrap_or(Scalar::I8);
            let kept = bytes.iter().take(length as usize);
            let characters = kept.map(|&byte| Expr::integer(scalar, byte.into(), span));
            let ty = Type::Array(element.clone(), length);
            return Ok(Expr::new(
                ExprKind::Aggregate(characters.collect()),
                ty,
                span,
            ));
        }
        Err(TypeError::ArrayWithoutBraces.at(span))
    }

    /// `T{a, b}`
    fn list_initialize(
        &mut self,
        clauses: &[InitializerClause],
        ty: &Type,
        span: Span,
    ) -> TypeResult<Expr> {
        if clauses.is_empty() {
            return self.default_value(ty, span);
        }
        let is_aggregate = match ty {
            Type::Array(..) => true,
            Type::Struct(..) => !self.has_constructor(ty),
            // The components that are left out are zero, where `(float4)(a)` would repeat `a`.
            Type::Vector(..) => clauses.len() < ty.components(),
            _ => false,
        };
        if !is_aggregate {
            let mut arguments = Vec::new();
            for clause in clauses {
                arguments.extend(self.arguments(slice::from_ref(&clause.value))?);
            }
            return self.direct_initialize(ty, &arguments, span);
        }
        let mut rest = clauses.iter().peekable();
        let value = self.aggregate(&mut rest, ty, Bracing::Own, span)?;
        if let Some(extra) = rest.next() {
            return Err(TypeError::TooManyInitializers(ty.clone()).at(extra.value.span));
        }
        Ok(value)
    }

    /// Takes as many of `clauses` as `ty` has room for.
    fn aggregate(
        &mut self,
        clauses: &mut Clauses,
        ty: &Type,
        bracing: Bracing,
        span: Span,
    ) -> TypeResult<Expr> {
        let mut parts: Vec<Option<Expr>> = Vec::new();
        let mut index = 0;
        while let Some(&clause) = clauses.peek() {
            if let Some(designator) = &clause.designator {
                if bracing == Bracing::Own {
                    index = self.designated_index(designator, ty, clause.value.span)?;
                } else if index > 0 {
                    // It names a part of the aggregate whose braces these are.
                    break;
                }
            }
            let Some(part_type) = self.part_type(ty, index) else {
                break;
            };
            let part = if self.initializes_whole(&clause.value, &part_type)? {
                clauses.next();
                let declared = self
                    .reference_field(ty, index)
                    .unwrap_or(DeclaredType::plain(part_type));
                self.initial_value(&clause.value, &declared)?
            } else {
                self.nested(span, |typer| {
                    typer.aggregate(clauses, &part_type, Bracing::Elided, span)
                })?
            };
            if parts.len() <= index {
                parts.resize(index + 1, None);
            }
            parts[index] = Some(part);
            index += 1;
        }
        let ty = match ty {
            Type::Array(element, 0) => Type::Array(element.clone(), parts.len() as u64),
            complete => complete.clone(),
        };
        self.fill_aggregate(parts, &ty, span)
    }

    /// Whether `value` is all of a `ty`, and not just the first of its parts.
    fn initializes_whole(&mut self, value: &syntax::Expr, ty: &Type) -> TypeResult<bool> {
        let is_string = matches!(value.kind, syntax::ExprKind::String(_));
        let takes_parts =
            self.part_type(ty, 0).is_some() && !ty.is_vector() && !self.has_constructor(ty);
        if value.is_braces() || is_string || !takes_parts {
            return Ok(true);
        }
        Ok(self.expression(value)?.ty == *ty)
    }

    /// The type of the part at `index`, if there is one that braces can give a value to.
    fn part_type(&self, ty: &Type, index: usize) -> Option<Type> {
        match ty {
            Type::Array(element, length) => {
                let has_room = ty.is_unsized_array() || (index as u64) < *length;
                has_room.then(|| Type::clone(element))
            }
            Type::Vector(element, _) => (index < ty.components()).then_some(Type::Scalar(*element)),
            Type::Struct(..) if index > 0 && self.program.layouts.is_union(ty) => None,
            _ => Some(self.program.layouts.fields(ty).get(index)?.ty.clone()),
        }
    }

    /// The part that `.name` or `[index]` stands for.
    fn designated_index(
        &mut self,
        designator: &Designator,
        ty: &Type,
        span: Span,
    ) -> TypeResult<usize> {
        let index = match designator {
            Designator::Field(name) => {
                let mut fields = self.program.layouts.fields(ty).iter();
                fields.position(|field| field.name == *name)
            }
            Designator::Index(syntax) => {
                let index = self.integer_constant(syntax, ConstantPurpose::Designator)?;
                (0..MAX_PARTS as i128)
                    .contains(&index)
                    .then_some(index as usize)
            }
        };
        let Some(index) = index else {
            return Err(TypeError::BadDesignator(ty.clone()).at(span));
        };
        if index > 0 && self.program.layouts.is_union(ty) {
            return Err(unsupported(Unsupported::LaterUnionMemberInBraces, span));
        }
        Ok(index)
    }

    /// Makes the aggregate, with defaults for the parts that were left out.
    fn fill_aggregate(
        &mut self,
        mut parts: Vec<Option<Expr>>,
        ty: &Type,
        span: Span,
    ) -> TypeResult<Expr> {
        // The tree takes the parts after the last for zero, which serves unless they need more.
        if self.needs_construction(ty) || ty.is_vector() {
            while parts.len() < MAX_PARTS && self.part_type(ty, parts.len()).is_some() {
                parts.push(None);
            }
        }
        let mut values = Vec::with_capacity(parts.len());
        for (index, part) in parts.into_iter().enumerate() {
            values.push(match part {
                Some(value) => value,
                None => self.default_part(ty, index, span)?,
            });
        }
        Ok(Expr::new(ExprKind::Aggregate(values), ty.clone(), span))
    }

    fn default_part(&mut self, whole: &Type, index: usize, span: Span) -> TypeResult<Expr> {
        let ty = self.part_type(whole, index).unwrap_or(Type::Void);
        if let Some(info) = self.struct_info(whole)
            && let Some(default) = &info.fields[index].clone().initializer
        {
            let declared = DeclaredType::plain(ty);
            return self.within(info.scope, span, |typer| {
                typer.initial_value(default, &declared)
            });
        }
        self.nested(span, |typer| typer.default_value(&ty, span))
    }

    /// `T()`
    pub(super) fn default_value(&mut self, ty: &Type, span: Span) -> TypeResult<Expr> {
        if !self.needs_construction(ty) {
            return Ok(Expr::zero(ty, span));
        }
        if self.has_constructor(ty) {
            return self.call_constructor(ty, &[], span);
        }
        self.fill_aggregate(Vec::new(), ty, span)
    }

    /// `T(a, b)`
    pub(super) fn construct(
        &mut self,
        ty: &Type,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> TypeResult<Expr> {
        let arguments = self.arguments(arguments)?;
        self.direct_initialize(ty, &arguments, span)
    }

    fn direct_initialize(
        &mut self,
        ty: &Type,
        arguments: &[CallArgument],
        span: Span,
    ) -> TypeResult<Expr> {
        let has_constructor = self.has_constructor(ty);
        match arguments {
            [] => return self.default_value(ty, span),
            [CallArgument::Braces(braces)] => {
                return self.initial_value(braces, &DeclaredType::plain(ty.clone()));
            }
            [CallArgument::Value(value)] if !has_constructor || value.ty == *ty => {
                let mut value = value.clone();
                value.span = span;
                let converted = self.convert_explicitly(value, ty)?;
                return self.copy_construct(converted);
            }
            _ => {}
        }
        if has_constructor {
            return self.call_constructor(ty, arguments, span);
        }
        if let Type::Vector(element, _) = *ty {
            return self.vector_literal(ty, element, arguments, span);
        }
        let error = TypeError::NoConstructor {
            ty: ty.clone(),
            given: arguments.len(),
        };
        Err(error.at(span))
    }

    /// `(float4)(a, b.xy, c)`
    fn vector_literal(
        &mut self,
        ty: &Type,
        element: Scalar,
        arguments: &[CallArgument],
        span: Span,
    ) -> TypeResult<Expr> {
        let mut parts = Vec::new();
        for value in arguments.iter().filter_map(CallArgument::value) {
            parts.push(self.convert(value.clone(), &value.ty.with_element(element))?);
        }
        let given = parts.iter().map(|part| part.ty.components()).sum();
        if given != ty.components() {
            let ty = ty.clone();
            return Err(TypeError::WrongComponentCount { ty, given }.at(span));
        }
        Ok(Expr::new(ExprKind::Aggregate(parts), ty.clone(), span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, opencl};

    #[test]
    fn inner_braces_may_be_left_out() {
        let mut file = cuda("struct P { int x, y; }; const P points[] = {1, 2, {3}, P{5, 6}, 7};");
        assert_eq!(file.type_of("points"), "P[4]");
        assert_eq!(file.value("points[0].y"), 2);
        assert_eq!(file.value("points[1].y"), 0);
        assert_eq!(file.value("points[2].y + points[3].x"), 13);
    }

    #[test]
    fn a_designator_moves_on_to_its_part() {
        let mut file = opencl("constant int table[] = {[3] = 7, 8, [0] = 1};");
        assert_eq!(file.type_of("table"), "int[5]");
        assert_eq!(file.value("table[0] + table[1] + table[4]"), 9);
    }

    #[test]
    fn a_field_that_is_left_out_takes_its_default() {
        let mut file = cuda("struct S { int a = 1, b = 2, c; };");
        assert_eq!(file.value("S{10}.a + S{10}.b + S{}.c"), 12);
    }

    #[test]
    fn a_string_gives_an_array_its_length_with_the_nul() {
        assert_eq!(
            cuda(r#"const char text[] = "abc";"#).type_of("text"),
            "char[4]"
        );
    }

    #[test]
    fn too_many_values_are_refused() {
        let error = cuda("union U { int i; float f; };").error_of("U{1, 2}");
        assert!(matches!(error, TypeError::TooManyInitializers(_)));
    }

    #[test]
    fn a_vector_literal_needs_every_component() {
        let mut file = opencl("");
        assert_eq!(file.type_of("(float4)(1, (float2)(2, 3), 4)"), "float4");
        let error = file.error_of("(float4)(1, 2)");
        assert!(matches!(
            error,
            TypeError::WrongComponentCount { given: 2, .. }
        ));
    }
}

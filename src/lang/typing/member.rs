//! Types access to a part of a value: a struct's member, a vector's components or an array's element.

use super::Typer;
use super::error::{TypeError, TypeResult};
use super::node::{cast, decayed_type, deref, pointer_offset, swizzle};
use crate::lang::builtins::Intrinsic;
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{self, QualifiedName, binding_index};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::source::Span;

impl Typer {
    /// The object whose member is wanted, from what stands before the `.` or `->`.
    pub(super) fn member_object(
        &mut self,
        syntax: &syntax::Expr,
        is_arrow: bool,
    ) -> TypeResult<Expr> {
        let object = self.expression(syntax)?;
        let is_pointer = decayed_type(&object).is_pointer();
        if is_arrow && !is_pointer {
            return Err(TypeError::ArrowOnNonPointer(object.ty).at(syntax.span));
        }
        if !is_arrow && is_pointer {
            return Err(TypeError::DotOnPointer(object.ty).at(syntax.span));
        }
        if is_arrow {
            return Ok(deref(self.decay(object)?));
        }
        Ok(object)
    }

    /// `object.name`
    pub(super) fn member(&mut self, object: Expr, name: &str, span: Span) -> TypeResult<Expr> {
        if let Type::Vector(_, length) = object.ty {
            let Some(components) = swizzle_components(name, length) else {
                let error = TypeError::NoSuchComponent {
                    ty: object.ty,
                    name: name.into(),
                };
                return Err(error.at(span));
            };
            return Ok(swizzle(object, components, span));
        }
        if let Some(index) = self.field_leading_to(&object.ty, name) {
            let is_the_field = self.program.layouts.fields(&object.ty)[index].name == name;
            let field = self.named_field(object, index, span);
            if is_the_field {
                return Ok(field);
            }
            return self.member(field, name, span);
        }
        if let Some(index) = binding_index(name)
            && !self.program.layouts.is_union(&object.ty)
        {
            return self.bound_part(object, index, span);
        }

        // A static member or an enumerator does not depend on the object.
        if let Some(info) = self.struct_info(&object.ty)
            && !self.members(&object.ty, name).is_empty()
        {
            let name = QualifiedName::plain(name, span);
            return self.within(info.scope, span, |typer| typer.id_expression(&name));
        }
        if let Some(error) = self.invalid_declaration(name) {
            return Err(error);
        }
        let fields = self.program.layouts.fields(&object.ty).iter();
        let error = TypeError::NoSuchMember {
            fields: fields.map(|field| field.name.clone()).collect(),
            ty: object.ty,
            name: name.into(),
        };
        Err(error.at(span))
    }

    /// A field as its name gives it, so that a reference stands for what it refers to.
    fn named_field(&self, object: Expr, index: usize, span: Span) -> Expr {
        let is_reference = self.reference_field(&object.ty, index).is_some();
        let field = self.field(object, index, span);
        if is_reference { deref(field) } else { field }
    }

    /// What the name at `index` of a structured binding stands for.
    fn bound_part(&mut self, whole: Expr, index: usize, span: Span) -> TypeResult<Expr> {
        let fields = self.program.layouts.fields(&whole.ty);
        let is_library = self
            .struct_info(&whole.ty)
            .is_some_and(|info| self.is_library(info.scope));
        match (&whole.ty, fields) {
            (Type::Array(_, length), _) if (index as u64) < *length => {
                let index = Expr::integer(Scalar::I32, index as i128, span);
                pointer_offset(self.decay(whole)?, index, span).map(deref)
            }
            // `std::array` binds its elements.
            (_, [only]) if is_library && only.ty.is_array() => {
                self.bound_part(self.field(whole, 0, span), index, span)
            }
            _ if index < fields.len() => Ok(self.named_field(whole, index, span)),
            _ => Err(TypeError::TooManyBindings(whole.ty).at(span)),
        }
    }

    /// The index of the field that has this name, or else of the unnamed one that holds it.
    fn field_leading_to(&self, ty: &Type, name: &str) -> Option<usize> {
        let fields = self.program.layouts.fields(ty);
        if let Some(index) = fields.iter().position(|field| field.name == name) {
            return Some(index);
        }
        fields.iter().position(|field| {
            field.name.is_empty() && self.field_leading_to(&field.ty, name).is_some()
        })
    }

    /// The field of `object` at `index` in its layout.
    pub(super) fn field(&self, object: Expr, index: usize, span: Span) -> Expr {
        // `threadIdx.x` asks one question, not three.
        if let ExprKind::Aggregate(parts) = &object.kind
            && are_three_queries(parts)
            && let Some(query) = parts.get(index)
        {
            return query.clone();
        }
        let field = &self.program.layouts.fields(&object.ty)[index];
        Expr {
            place: object.place.map(|outer| outer.with(field.qualifiers)),
            nominal: field.qualifiers.nominal,
            kind: ExprKind::Member(object.into(), index),
            ty: field.ty.clone(),
            span,
        }
    }

    /// `array[index]`
    pub(super) fn subscript(
        &mut self,
        array: &syntax::Expr,
        index: &syntax::Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let (array, index) = self.both_operands(array, index)?;
        if let Some(call) = self.overloaded_operator("[]", &[&array, &index], span)? {
            return Ok(call);
        }
        let array = self.builtin_operand(array)?;
        let index = self.builtin_operand(index)?;
        match array.ty {
            Type::Pointer(..) => pointer_offset(array, index, span).map(deref),
            Type::Vector(..) => self.vector_subscript(array, index, span),
            // C also allows `1[p]`.
            Type::Scalar(scalar) if !scalar.is_float() && index.ty.is_pointer() => {
                pointer_offset(index, array, span).map(deref)
            }
            other => Err(TypeError::NotSubscriptable(other).at(array.span)),
        }
    }

    fn vector_subscript(&mut self, vector: Expr, index: Expr, span: Span) -> TypeResult<Expr> {
        // A constant index lets the vector stay in registers.
        if let Some(constant) = index.as_constant()
            && let Ok(component) = u8::try_from(constant.as_integer())
            && usize::from(component) < vector.ty.components()
        {
            return Ok(swizzle(vector, vec![component], span));
        }
        let component = vector.ty.element().map_or(Type::Void, Type::Scalar);
        let pointer_type = component.pointer(vector.qualifiers());
        let pointer = cast(self.address_of(vector)?, &pointer_type);
        pointer_offset(pointer, index, span).map(deref)
    }
}

fn are_three_queries(parts: &[Expr]) -> bool {
    let is_query = |part: &Expr| matches!(part.kind, ExprKind::Intrinsic(Intrinsic::Query(_), _));
    parts.len() == 3 && parts.iter().all(is_query)
}

/// The indices that a name such as `xy`, `s01` or `hi` picks from a vector of this length.
fn swizzle_components(name: &str, length: u8) -> Option<Vec<u8>> {
    let half = length.div_ceil(2);
    let half_from = |first: u8, step: u8| -> Vec<u8> {
        // The fourth component of a vector of three is undefined, so the third serves for it.
        let indices = (0..half).map(|count| first + count * step);
        indices.map(|index| index.min(length - 1)).collect()
    };
    let components = match name {
        "lo" => half_from(0, 1),
        "hi" => half_from(half, 1),
        "even" => half_from(0, 2),
        "odd" => half_from(1, 2),
        letters => match letters.strip_prefix(['s', 'S']) {
            Some(digits) => positions_in("0123456789abcdef", digits)?,
            None => positions_in("xyzw", letters).or_else(|| positions_in("rgba", letters))?,
        },
    };
    let makes_a_type = [1, 2, 3, 4, 8, 16].contains(&components.len());
    let are_in_range = components.iter().all(|&index| index < length);
    (makes_a_type && are_in_range).then_some(components)
}

fn positions_in(alphabet: &str, letters: &str) -> Option<Vec<u8>> {
    let position = |letter: char| Some(alphabet.find(letter.to_ascii_lowercase())? as u8);
    letters.chars().map(position).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in};

    #[test]
    fn a_swizzle_picks_components_by_letter_digit_or_half() {
        assert_eq!(swizzle_components("wzx", 4).unwrap(), [3, 2, 0]);
        assert_eq!(swizzle_components("sF0", 16).unwrap(), [15, 0]);
        assert_eq!(swizzle_components("odd", 8).unwrap(), [1, 3, 5, 7]);
        assert_eq!(swizzle_components("hi", 3).unwrap(), [2, 2]);
    }

    #[test]
    fn a_swizzle_must_make_a_type_from_components_that_exist() {
        for name in ["z", "xg", "xxxxx", "s"] {
            assert_eq!(swizzle_components(name, 2), None, "{name}");
        }
    }

    #[test]
    fn the_fields_of_an_anonymous_union_belong_to_its_struct() {
        let mut file = cuda("struct S { int a; union { float f; int i; }; enum { N = 4 }; };");
        assert_eq!(file.type_of("S().f"), "float");
        assert_eq!(file.value("S().N"), 4);
    }

    #[test]
    fn a_field_of_a_constant_is_constant() {
        let errors = errors_in("struct S { int a; };", "const S s = {}; s.a = 1;");
        assert_eq!(errors, [TypeError::AssignmentToConstant]);
    }

    #[test]
    fn a_subscript_takes_a_pointer_and_an_integer_in_either_order() {
        assert_eq!(errors_in("", "1[x] = x[1];"), []);
        assert_eq!(
            errors_in("", "1[2];"),
            [TypeError::NotSubscriptable(Type::INT)]
        );
    }
}

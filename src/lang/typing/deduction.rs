//! Template argument deduction: learns a template's parameters by laying a pattern over a type.

use super::entity::{StructInfo, TemplateBinding};
use crate::lang::parse::syntax::{
    self, ExprKind, QualifiedName, TemplateArgument, TemplateParameter, TypeExpr, TypeKind,
};
use crate::lang::types::{Qualifiers, Space, Type};

/// What is known so far of a template's parameters.
pub struct Deduction<'a> {
    pub parameters: &'a [TemplateParameter],
    /// One for each parameter.
    pub known: Vec<Option<TemplateBinding>>,
    /// Whether too many arguments were written, or two patterns asked for different things.
    pub has_conflict: bool,
    /// How many of the parameters have their arguments written. Those are not deduced.
    written_count: usize,
}

impl<'a> Deduction<'a> {
    pub fn new(parameters: &'a [TemplateParameter], written: &[TemplateBinding]) -> Self {
        let known = (0..parameters.len()).map(|index| written.get(index).cloned());
        Deduction {
            parameters,
            known: known.collect(),
            has_conflict: written.len() > parameters.len(),
            written_count: written.len(),
        }
    }

    /// Learns what would make `pattern` be `ty` with these qualifiers. A part that cannot match teaches nothing.
    pub fn match_type(
        &mut self,
        pattern: &TypeExpr,
        ty: &Type,
        qualifiers: Qualifiers,
        structs: &[StructInfo],
    ) {
        let qualifiers = unwritten_qualifiers(qualifiers, pattern.qualifiers);
        match (&*pattern.kind, ty) {
            (TypeKind::Named(name), _) => {
                if let Some(patterns) = &name.last.arguments
                    && let Type::Struct(id, _) = ty
                    && structs[id.0].name == *name.identifier()
                {
                    self.match_arguments(patterns, &structs[id.0].bindings, structs);
                } else {
                    self.learn(name, TemplateBinding::Type(ty.clone(), qualifiers));
                }
            }
            (TypeKind::Reference(inner), _) => self.match_type(inner, ty, qualifiers, structs),
            // A parameter that is written as an array is a pointer.
            (
                TypeKind::Pointer(inner) | TypeKind::Array(inner, _),
                Type::Pointer(pointee, pointee_qualifiers),
            ) => self.match_type(inner, pointee, *pointee_qualifiers, structs),
            (TypeKind::Array(inner, length_pattern), Type::Array(element, length)) => {
                self.match_type(inner, element, qualifiers, structs);
                if let Some(length_pattern) = length_pattern {
                    self.match_value(length_pattern, (*length).into());
                }
            }
            _ => {}
        }
    }

    pub fn match_arguments(
        &mut self,
        patterns: &[TemplateArgument],
        bindings: &[TemplateBinding],
        structs: &[StructInfo],
    ) {
        for pair in patterns.iter().zip(bindings) {
            match pair {
                (TemplateArgument::Type(pattern), TemplateBinding::Type(ty, qualifiers)) => {
                    self.match_type(pattern, ty, *qualifiers, structs);
                }
                (TemplateArgument::Type(pattern), template @ TemplateBinding::Template(..)) => {
                    if let Some(name) = pattern.as_named() {
                        self.learn(name, template.clone());
                    }
                }
                (TemplateArgument::Value(pattern), TemplateBinding::Value(value)) => {
                    self.match_value(pattern, *value);
                }
                _ => {}
            }
        }
    }

    fn match_value(&mut self, pattern: &syntax::Expr, value: i128) {
        if let ExprKind::Name(name) = &pattern.kind {
            self.learn(name, TemplateBinding::Value(value));
        }
    }

    /// Notes that `name` stands for `binding`, if it is a parameter that is being deduced.
    fn learn(&mut self, name: &QualifiedName, binding: TemplateBinding) {
        let is_named = |parameter: &TemplateParameter| Some(&parameter.name) == name.as_plain();
        let Some(index) = self.parameters.iter().position(is_named) else {
            return;
        };
        if index < self.written_count {
            return;
        }
        match &self.known[index] {
            Some(earlier) => self.has_conflict |= !earlier.acts_like(&binding),
            None => self.known[index] = Some(binding),
        }
    }
}

/// The qualifiers that a pattern leaves to its parameter. `const T` over a `const int` makes `T` a plain `int`.
fn unwritten_qualifiers(actual: Qualifiers, written: Qualifiers) -> Qualifiers {
    let space = if actual.space == written.space {
        Space::Generic
    } else {
        actual.space
    };
    Qualifiers {
        constant: actual.constant && !written.constant,
        volatile: actual.volatile && !written.volatile,
        space,
        nominal: actual.nominal,
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::typing::error::TypeError;
    use crate::lang::typing::testing::cuda;

    #[test]
    fn a_const_goes_to_the_parameter_unless_the_pattern_has_it() {
        let mut file = cuda(
            "template <class T> __device__ T* plain(T* p) { return 0; }
             template <class T> __device__ T* constant(const T* p) { return 0; }",
        );
        assert_eq!(file.type_of("plain((const int*)0)"), "const int*");
        assert_eq!(file.type_of("constant((const int*)0)"), "int*");
    }

    #[test]
    fn an_array_keeps_its_length_only_by_reference() {
        let mut file = cuda(
            "__device__ short rows[7];
             template <int N> struct Length {};
             template <class T, int N> __device__ Length<N> length(T (&a)[N]) { return {}; }
             template <class T> __device__ T same(T a) { return a; }",
        );
        assert_eq!(file.type_of("length(rows)"), "Length<7>");
        assert_eq!(file.type_of("same(rows)"), "short*");
    }

    #[test]
    fn a_struct_gives_up_its_own_arguments() {
        let mut file = cuda(
            "template <class T, int N> struct Row {};
             template <class T, int N> int bytes(Row<T, N>) { return sizeof(T) * N; }",
        );
        assert_eq!(file.value("bytes(Row<double, 3>())"), 24);
    }

    #[test]
    fn arguments_must_agree_unless_the_type_is_written() {
        let mut file = cuda("template <class T> __device__ T add(T a, T b) { return a + b; }");
        let error = file.error_of("add(1, 2.5f)");
        assert!(matches!(error, TypeError::NoViableOverload { .. }));
        assert_eq!(file.value("add<int>(1, 2.5f)"), 3);
    }
}

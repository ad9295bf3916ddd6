//! Declarators: the part of a declaration that gives the name, and builds pointers and arrays on the base type.

use std::mem;
use std::rc::Rc;

use super::Parser;
use super::error::{ParseError, ParseResult};
use super::name::TemplateHint;
use super::syntax::{QualifiedName, Specifiers, TypeExpr, TypeKind};
use crate::lang::cause::ErrorCause;
use crate::lang::types::Qualifiers;
use crate::lang::unsupported::Unsupported;

/// Pointers are read by a loop, so this bounds how deep later passes must recurse into a type.
const MAX_POINTER_OPERATORS: usize = 16;

pub struct Declarator {
    /// `None` for an abstract declarator, as in `(int*)`.
    pub name: Option<QualifiedName>,
    pub ty: TypeExpr,
}

impl Parser {
    /// type-name = declaration-specifiers abstract-declarator
    pub(super) fn type_name(&mut self) -> ParseResult<TypeExpr> {
        self.nested(|parser| {
            let base = parser.specifier_qualifier_list()?;
            let declarator = parser.declarator(base, &mut Specifiers::default())?;
            match declarator.name {
                Some(name) => Err(ParseError::NameInTypeName.at(name.span)),
                None => Ok(declarator.ty),
            }
        })
    }

    /// declarator = pointer-operators ("(" declarator ")" | qualified-name?) array-declarators
    ///
    /// A function's parameters are left to the caller.
    pub(super) fn declarator(
        &mut self,
        base: TypeExpr,
        specifiers: &mut Specifiers,
    ) -> ParseResult<Declarator> {
        let ty = self.pointer_operators(base, specifiers)?;
        if self.is("(") && self.ahead(1).is_any(&["*", "&"]) {
            return self.parenthesized_declarator(ty, specifiers);
        }
        if self.is("...") {
            return Err(self.unsupported(Unsupported::VariadicFunctions));
        }
        if self.is("[") && ty.has_auto() {
            // A structured binding's names are left to the caller.
            return Ok(Declarator { name: None, ty });
        }
        let mut name = None;
        if self.at_identifier() || (self.is_cpp && self.is("operator")) {
            name = Some(self.qualified_name(TemplateHint::Declared)?);
        }
        let ty = self.array_declarators(ty)?;
        Ok(Declarator { name, ty })
    }

    /// pointer-operators = (("*" | "&" | "&&") modifiers)*
    fn pointer_operators(
        &mut self,
        mut ty: TypeExpr,
        specifiers: &mut Specifiers,
    ) -> ParseResult<TypeExpr> {
        let span = ty.span;
        for _ in 0..MAX_POINTER_OPERATORS {
            if self.eat("*") {
                ty = TypeExpr::new(TypeKind::Pointer(ty), span);
            } else if self.eat_cpp("&") || self.eat_cpp("&&") {
                ty = TypeExpr::new(TypeKind::Reference(ty), span);
            } else {
                break;
            }
            self.modifiers(specifiers, &mut ty.qualifiers)?;
        }
        Ok(ty)
    }

    /// parenthesized-declarator = "(" declarator ")" array-declarators
    ///
    /// In `int (*p)[4]` the brackets apply to `int` before the star does, so they are read first.
    fn parenthesized_declarator(
        &mut self,
        base: TypeExpr,
        specifiers: &mut Specifiers,
    ) -> ParseResult<Declarator> {
        let inside = self.at + 1;
        self.skip_brackets()?;
        if self.is("(") {
            return Err(self.unsupported(Unsupported::FunctionPointers));
        }
        let ty = self.array_declarators(base)?;
        let end = mem::replace(&mut self.at, inside);
        let declarator = self.nested(|parser| parser.declarator(ty, specifiers))?;
        self.expect(")")?;
        self.at = end;
        Ok(declarator)
    }

    /// array-declarators = ("[" modifiers conditional-expression? "]")*
    fn array_declarators(&mut self, base: TypeExpr) -> ParseResult<TypeExpr> {
        if !self.is("[") || self.starts_attribute() {
            return Ok(base);
        }
        self.advance();
        // C allows `int a[static restrict 4]` in a parameter, which only makes promises.
        self.modifiers(&mut Specifiers::default(), &mut Qualifiers::default())?;
        let mut length = None;
        if !self.is("]") {
            let written = self.inside_brackets("]", Self::conditional_expression)?;
            length = Some(Rc::new(written));
        }
        self.expect("]")?;
        let element = self.nested(|parser| parser.array_declarators(base))?;
        let span = element.span;
        Ok(TypeExpr::new(TypeKind::Array(element, length), span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::parse::syntax::{Decl, ExprKind};
    use crate::lang::parse::tests::{first_error, parse};

    fn in_words(ty: &TypeExpr) -> String {
        let words = match &*ty.kind {
            TypeKind::Scalar(scalar) => scalar.name().into(),
            TypeKind::Pointer(inner) => format!("pointer to {}", in_words(inner)),
            TypeKind::Reference(inner) => format!("reference to {}", in_words(inner)),
            TypeKind::Array(inner, length) => match length.as_ref().map(|length| &length.kind) {
                Some(ExprKind::Literal(length)) => format!("{length} of {}", in_words(inner)),
                _ => format!("some of {}", in_words(inner)),
            },
            other => panic!("{other:?}"),
        };
        let qualifier = if ty.qualifiers.constant { "const " } else { "" };
        format!("{qualifier}{words}")
    }

    fn declared_types(text: &str) -> Vec<String> {
        let declarations = parse(Dialect::Cuda, text).into_iter();
        let types = declarations.map(|declaration| match declaration {
            Decl::Variable(variable) => in_words(&variable.ty),
            other => panic!("{other:?}"),
        });
        types.collect()
    }

    #[test]
    fn brackets_bind_tighter_than_stars() {
        let expected = ["4 of pointer to int", "pointer to 4 of int", "int"];
        assert_eq!(declared_types("int *a[4], (*b)[4], c;"), expected);
    }

    #[test]
    fn the_first_length_is_the_outermost() {
        let expected = ["some of 3 of float", "reference to 2 of 3 of float"];
        assert_eq!(declared_types("float a[][3], (&b)[2][3];"), expected);
    }

    #[test]
    fn const_applies_to_what_stands_before_it() {
        let expected = ["pointer to const pointer to const char"];
        assert_eq!(declared_types("char const* const* p;"), expected);
    }

    #[test]
    fn a_pointer_to_a_function_is_refused_by_name() {
        let expected = ParseError::Unsupported(Unsupported::FunctionPointers);
        assert_eq!(first_error("int (*f)(int);"), expected);
    }
}

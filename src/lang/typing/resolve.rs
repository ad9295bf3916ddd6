//! Turns the syntax of a type into a type.

use std::rc::Rc;
use std::sync::Arc;

use super::Typer;
use super::entity::{DeclaredType, Entity, InstanceKey, ScopeId};
use super::error::{
    ConstantPurpose, MAX_TYPE_BYTES, TypeError, TypeResult, WantedEntity, already_reported,
    unsupported, wrong_entity,
};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{
    self, AliasDecl, Decl, EnumDecl, QualifiedName, TypeExpr, TypeKind, UnqualifiedName, untagged,
};
use crate::lang::scalar::Scalar;
use crate::lang::tree::Expr;
use crate::lang::types::{Nominal, Qualifiers, Space, Type};
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

impl Typer {
    pub(super) fn resolve(&mut self, syntax: &TypeExpr) -> TypeResult<DeclaredType> {
        self.resolve_with_auto(syntax, None)
    }

    /// `auto` is what that keyword stands for, if that is known.
    pub(super) fn resolve_with_auto(
        &mut self,
        syntax: &TypeExpr,
        auto: Option<&DeclaredType>,
    ) -> TypeResult<DeclaredType> {
        let mut declared = self.nested(syntax.span, |typer| typer.resolve_kind(syntax, auto))?;
        let mut written = syntax.qualifiers;
        // What is not said to be elsewhere is private, so the word adds nothing.
        if written.space == Space::Private {
            written.space = Space::Generic;
        }
        declared.qualifiers = declared.qualifiers.with(written);
        Ok(declared)
    }

    fn resolve_kind(
        &mut self,
        syntax: &TypeExpr,
        auto: Option<&DeclaredType>,
    ) -> TypeResult<DeclaredType> {
        let span = syntax.span;
        match &*syntax.kind {
            TypeKind::Void => Ok(DeclaredType::plain(Type::Void)),
            TypeKind::Scalar(scalar) => Ok(DeclaredType::plain(Type::Scalar(*scalar))),
            TypeKind::Named(name) => self.named_type(name, span),
            TypeKind::Auto => (auto.cloned()).ok_or_else(|| TypeError::AutoWithoutValue.at(span)),
            TypeKind::TypeOf(expr) => {
                let value = self.expression(expr)?;
                let qualifiers = Qualifiers {
                    nominal: value.nominal,
                    ..Qualifiers::default()
                };
                Ok(DeclaredType::qualified(value.ty, qualifiers))
            }
            TypeKind::Pointer(pointee) => {
                let pointee = self.resolve_with_auto(pointee, auto)?;
                Ok(DeclaredType::plain(pointee.ty.pointer(pointee.qualifiers)))
            }
            TypeKind::Reference(referent) => {
                let mut declared = self.resolve_with_auto(referent, auto)?;
                declared.is_reference = true;
                Ok(declared)
            }
            TypeKind::Array(element, length) => {
                // An array has the qualifiers of its elements.
                let mut declared = self.resolve_with_auto(element, auto)?;
                self.require_complete(&declared.ty, span)?;
                let length = match length {
                    Some(length) => self.array_length(length, &declared.ty)?,
                    None => 0,
                };
                declared.ty = Type::Array(Arc::new(declared.ty), length);
                Ok(declared)
            }
        }
    }

    fn array_length(&mut self, syntax: &syntax::Expr, element: &Type) -> TypeResult<u64> {
        let length = match self.integer_constant(syntax, ConstantPurpose::ArrayLength) {
            Ok(length) => length,
            Err(mut error) => {
                if let TypeError::NotConstant {
                    for_array_length, ..
                } = &mut *error.cause
                {
                    *for_array_length = Some(self.program.dialect);
                }
                return Err(error);
            }
        };
        let bytes = length * i128::from(self.size(element));
        if length < 1 || bytes > i128::from(MAX_TYPE_BYTES) {
            return Err(TypeError::BadArrayLength(length).at(syntax.span));
        }
        Ok(length as u64)
    }

    /// Fails unless there can be an object of this type.
    pub(super) fn require_complete(&self, ty: &Type, span: Span) -> TypeResult<()> {
        if *ty == Type::Void || !(1..=MAX_TYPE_BYTES).contains(&self.size(ty)) {
            return Err(TypeError::IncompleteType(ty.clone()).at(span));
        }
        Ok(())
    }

    fn named_type(&mut self, name: &QualifiedName, span: Span) -> TypeResult<DeclaredType> {
        let found = self.lookup(name)?;
        if found.is_empty()
            && name
                .scopes
                .first()
                .is_some_and(|scope| ["std", "cuda"].contains(&scope.identifier.as_str()))
        {
            return Err(unsupported(
                Unsupported::StandardType(name.identifier().clone()),
                span,
            ));
        }
        match self.type_entity(&found, &name.last, span)? {
            Entity::Type(declared) | Entity::Enum(declared, _) => Ok(declared),
            _ => Err(wrong_entity(name.identifier(), WantedEntity::Type, span)),
        }
    }

    /// Checks what `name` was `found` to be, where a type or a namespace is wanted.
    pub(super) fn type_entity(
        &mut self,
        found: &[Entity],
        name: &UnqualifiedName,
        span: Span,
    ) -> TypeResult<Entity> {
        let Some(first) = found.first() else {
            return self.predefined_type(&name.identifier, span);
        };
        match first {
            Entity::Unchecked(Decl::Struct(_), _) => self.struct_entity(found, name, span),
            Entity::Unchecked(Decl::Enum(definition), scope) => {
                self.enum_entity(definition, *scope, span)
            }
            Entity::Unchecked(Decl::Alias(alias), scope) => {
                self.alias_entity(alias, *scope, name, span)
            }
            Entity::Poisoned => Err(already_reported()),
            other => Ok(other.clone()),
        }
    }

    /// OpenCL's `uint`, `float4` and the like need no declaration.
    fn predefined_type(&mut self, name: &str, span: Span) -> TypeResult<Entity> {
        if !self.is_cuda()
            && let Some(ty) = Type::from_opencl_name(name)
        {
            return Ok(Entity::Type(DeclaredType::plain(ty)));
        }
        Err(self.undeclared_name(untagged(name), span))
    }

    fn alias_entity(
        &mut self,
        alias: &Rc<AliasDecl>,
        scope: ScopeId,
        name: &UnqualifiedName,
        span: Span,
    ) -> TypeResult<Entity> {
        let template = alias.template.as_deref();
        let bindings = self.bind_template(template, name, scope, span)?;
        let inner = self.instance_scope(alias, template, scope, &bindings);
        // This cannot use `once`, because a struct may point to itself through its own typedef.
        let key = InstanceKey::new(alias, inner, &[]);
        if let Some(known) = self.entities.get(&key) {
            return known.clone();
        }
        let declared = self.within(inner, span, |typer| {
            // `typedef uint uint;` means the `uint` of the scope outside.
            if alias.ty.as_named().and_then(QualifiedName::as_plain) == Some(&alias.name) {
                typer.scope = typer.scopes[scope].parent.unwrap_or(scope);
            }
            typer.resolve(&alias.ty)
        })?;
        let entity = Entity::Type(declared);
        self.entities.insert(key, Ok(entity.clone()));
        Ok(entity)
    }

    pub(super) fn enum_entity(
        &mut self,
        definition: &Rc<EnumDecl>,
        scope: ScopeId,
        span: Span,
    ) -> TypeResult<Entity> {
        let key = InstanceKey::new(definition, scope, &[]);
        self.once(key, span, |typer| typer.define_enum(definition, span))
    }

    fn define_enum(&mut self, definition: &EnumDecl, span: Span) -> TypeResult<Entity> {
        let underlying = match &definition.underlying {
            Some(syntax) => self.resolve(syntax)?.ty.scalar(),
            None => None,
        };
        // Each enumerator can use those before it.
        self.scope = self.new_scope(self.scope);
        let mut qualifiers = Qualifiers::default();
        // In C an enum is just an integer.
        if self.is_cuda() {
            qualifiers.nominal = Nominal::Enum(self.scope as u32);
        }
        let mut value = 0;
        for enumerator in &definition.enumerators {
            if let Some(written) = &enumerator.value {
                value = self.integer_constant(written, ConstantPurpose::Enumerator)?;
            }
            let scalar = underlying.unwrap_or_else(|| enumerator_type(value));
            let constant = Expr::integer(scalar, value, span).with_nominal(qualifiers.nominal);
            let constant = Entity::Value(constant);
            self.bind(self.scope, &enumerator.name, constant);
            value += 1;
        }
        let ty = Type::Scalar(underlying.unwrap_or(Scalar::I32));
        Ok(Entity::Enum(
            DeclaredType::qualified(ty, qualifiers),
            self.scope,
        ))
    }
}

/// The type of an enumerator whose enum does not give one.
fn enumerator_type(value: i128) -> Scalar {
    let mut narrow = [Scalar::I32, Scalar::U32].into_iter();
    let fitting = narrow.find(|scalar| scalar.range().contains(&value));
    fitting.unwrap_or(Scalar::I64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::typing::testing::{cuda, errors_in, opencl};

    #[test]
    fn enumerators_count_on_from_the_last_value() {
        let mut file = cuda("enum { A, B = A + 5, C }; enum class E : char { X = 3 };");
        assert_eq!(file.value("C"), 6);
        assert_eq!(file.type_of("E::X"), "char");
    }

    #[test]
    fn a_struct_may_point_to_itself_through_its_typedef() {
        let mut file = opencl("typedef struct node Node; struct node { Node* next; int n; };");
        assert_eq!(file.value("sizeof(Node)"), 16);
    }

    #[test]
    fn a_typedef_may_repeat_a_built_in_name() {
        assert_eq!(opencl("typedef uint uint;").type_of("(uint)1"), "uint");
    }

    #[test]
    fn an_array_has_at_least_one_element() {
        assert_eq!(
            errors_in("", "int a[2 - 2];"),
            [TypeError::BadArrayLength(0)]
        );
    }

    #[test]
    fn an_error_behind_an_arrays_length_knows_what_it_was_for() {
        let errors = errors_in("__device__ int n; const int N = n;", "__shared__ int a[N];");
        let expected = TypeError::NotConstant {
            purpose: ConstantPurpose::Initializer("N".into()),
            for_array_length: Some(Dialect::Cuda),
        };
        assert_eq!(errors, [expected]);
    }
}

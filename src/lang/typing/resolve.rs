//! Turns the syntax of a type into a type.

use std::rc::Rc;
use std::sync::Arc;

use super::scope::{Entity, ScopeId, not_a};
use super::{Declared, Instance, Typed, Typer};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::syntax::{self, Decl, Segment, TypeExpr, TypeKind};
use crate::lang::tree::Expr;
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::{Diagnostic, Span};

const MAX_TYPE_BYTES: u64 = 1 << 30;

impl Typer {
    pub(super) fn resolve(&mut self, syntax: &TypeExpr) -> Typed<Declared> {
        self.resolve_with(syntax, None)
    }

    /// `auto` is what `auto` stands for, if that is known.
    pub(super) fn resolve_with(
        &mut self,
        syntax: &TypeExpr,
        auto: Option<&Declared>,
    ) -> Typed<Declared> {
        let span = syntax.span;
        let mut declared = self.nested(span, |typer| {
            Ok(match &*syntax.kind {
                TypeKind::Void => Declared::plain(Type::Void),
                TypeKind::Scalar(scalar) => Declared::plain(Type::Scalar(*scalar)),
                TypeKind::Of(expr) => Declared::plain(typer.expression(expr)?.ty),
                TypeKind::Auto => auto.cloned().ok_or_else(|| {
                    Diagnostic::at(span, "`auto` has no value to take its type from here")
                        .help("write the type out")
                })?,
                TypeKind::Named(path) => {
                    let found = typer.lookup(path)?;
                    match typer.type_entity(&found, &path.last, span)? {
                        Entity::Type(declared) => declared,
                        Entity::Enum(ty, _) => Declared::plain(ty),
                        _ => return Err(not_a(&path.last.name, "type", span)),
                    }
                }
                TypeKind::Reference(inner) => Declared {
                    is_reference: true,
                    ..typer.resolve_with(inner, auto)?
                },
                TypeKind::Pointer(inner) => {
                    let inner = typer.resolve_with(inner, auto)?;
                    Declared::plain(inner.ty.pointer(inner.qualifiers))
                }
                TypeKind::Array(element, length) => {
                    let element = typer.resolve_with(element, auto)?;
                    Declared {
                        ty: typer.array(element.ty, length.as_deref(), span)?,
                        ..element
                    }
                }
            })
        })?;
        // What is not said to be elsewhere is private, so the word adds nothing.
        let space = if syntax.qualifiers.space == Space::Private {
            Space::Generic
        } else {
            syntax.qualifiers.space
        };
        declared.qualifiers = declared.qualifiers.with(Qualifiers {
            space,
            ..syntax.qualifiers
        });
        Ok(declared)
    }

    fn array(&mut self, element: Type, length: Option<&syntax::Expr>, span: Span) -> Typed<Type> {
        self.require_complete(&element, span)?;
        let Some(syntax) = length else {
            return Ok(Type::Array(Arc::new(element), 0));
        };
        let sized_at_launch = if self.is_cuda() {
            "`extern __shared__` and the launch's third parameter"
        } else {
            "a `local` pointer parameter"
        };
        let length =
            self.integer_constant(syntax, "an array's length")
                .map_err(|error| match error.message.contains("must be a constant") {
                    true => error.help(format!(
                        "for shared memory sized at launch, use {sized_at_launch}"
                    )),
                    false => error,
                })?;
        if length < 1 || length * i128::from(self.size(&element)) > i128::from(MAX_TYPE_BYTES) {
            let error = Diagnostic::at(
                syntax.span,
                format!("an array cannot have {length} elements"),
            );
            return Err(error.help("it needs at least one, and may take at most 1 GiB"));
        }
        Ok(Type::Array(Arc::new(element), length as u64))
    }

    pub(super) fn require_complete(&self, ty: &Type, span: Span) -> Typed<()> {
        if *ty != Type::Void && (1..=MAX_TYPE_BYTES).contains(&self.size(ty)) {
            return Ok(());
        }
        let error = Diagnostic::at(
            span,
            format!(
                "`{}` has no usable size here",
                ty.to_string().replace("[0]", "[]")
            ),
        );
        Err(error.help("give an array its length, keep a struct under 1 GiB, and let it hold only pointers to itself"))
    }

    /// Checks what `segment` was found to be, as a type or a namespace.
    pub(super) fn type_entity(
        &mut self,
        found: &[Entity],
        segment: &Segment,
        span: Span,
    ) -> Typed<Entity> {
        match found.first() {
            Some(Entity::Pending(Decl::Struct(_), _)) => self.struct_entity(found, segment, span),
            Some(Entity::Pending(Decl::Enum(definition), scope)) => {
                self.enum_entity(definition, *scope, span)
            }
            Some(Entity::Pending(Decl::Alias(alias), scope)) => {
                let bindings = self.bind_explicit(&alias.template, segment, *scope, span)?;
                let inner = self.instance_scope(alias, &alias.template, *scope, &bindings);
                // A struct may point to itself through its own typedef, so the alias is not marked as in progress.
                let instance = Instance::new(alias, inner, &[]);
                if let Some(known) = self.resolved.get(&instance) {
                    return known.clone();
                }
                let entity = Entity::Type(
                    self.within(inner, span, |typer| typer.alias_target(alias, *scope))?,
                );
                self.resolved.insert(instance, Ok(entity.clone()));
                Ok(entity)
            }
            Some(Entity::Poisoned) => Err(Diagnostic::silent()),
            Some(entity) => Ok(entity.clone()),
            None => match Type::from_opencl_name(&segment.name).filter(|_| !self.is_cuda()) {
                Some(ty) => Ok(Entity::Type(Declared::plain(ty))),
                None => Err(self.unknown(segment.name.trim_start_matches("struct "), span)),
            },
        }
    }

    /// `typedef uint uint;` means the `uint` outside it.
    fn alias_target(&mut self, alias: &syntax::Alias, scope: ScopeId) -> Typed<Declared> {
        if let TypeKind::Named(path) = &*alias.ty.kind
            && path.as_plain() == Some(&alias.name)
        {
            self.scope = self.scopes[scope].parent.unwrap_or(scope);
        }
        self.resolve(&alias.ty)
    }

    pub(super) fn enum_entity(
        &mut self,
        definition: &Rc<syntax::Enum>,
        scope: ScopeId,
        span: Span,
    ) -> Typed<Entity> {
        self.once(Instance::new(definition, scope, &[]), span, |typer| {
            let underlying = definition
                .underlying
                .as_ref()
                .map(|ty| typer.resolve(ty))
                .transpose()?;
            let fixed = underlying.and_then(|declared| declared.ty.scalar());
            typer.scope = typer.new_scope(scope);
            let mut next = 0;
            for (name, value) in &definition.members {
                if let Some(value) = value {
                    next = typer.integer_constant(value, "an enum's value")?;
                }
                let fitting = [Scalar::I32, Scalar::U32]
                    .into_iter()
                    .find(|scalar| scalar.range().contains(&next));
                let value = Value::integer(fixed.or(fitting).unwrap_or(Scalar::I64), next);
                typer.bind(
                    typer.scope,
                    name,
                    Entity::Value(Expr::constant(value, span)),
                );
                next += 1;
            }
            Ok(Entity::Enum(
                Type::Scalar(fixed.unwrap_or(Scalar::I32)),
                typer.scope,
            ))
        })
    }
}

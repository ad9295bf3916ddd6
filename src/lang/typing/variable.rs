//! Declares variables, in functions and outside them.

use std::rc::Rc;

use super::convert::variable;
use super::scope::{Entity, ScopeId};
use super::{Declared, Instance, Typed, Typer};
use crate::lang::syntax::{self, TypeKind};
use crate::lang::tree::{Expr, Variable, VariableId};
use crate::lang::types::{Space, Type};
use crate::source::{Diagnostic, Span};

impl Typer {
    pub(super) fn new_variable(&mut self, name: &str, ty: Type, span: Span) -> VariableId {
        self.program.variables.push(Variable {
            name: name.into(),
            span,
            ty,
            space: Space::Private,
            initial: None,
            dynamic: false,
        });
        self.program.variables.len() - 1
    }

    pub(super) fn bind_new(&mut self, syntax: &syntax::Variable, entity: Entity) -> Typed<()> {
        let earlier = self.scopes[self.scope]
            .names
            .insert(syntax.name.clone(), vec![entity]);
        if syntax.name.is_empty() || !matches!(earlier.as_deref(), Some([Entity::Value(_)])) {
            return Ok(());
        }
        Err(Diagnostic::at(
            syntax.span,
            format!("`{}` is already declared in this scope", syntax.name),
        )
        .help("rename one, or drop the type to assign to it"))
    }

    /// The variable's type and first value, where either may depend on the other.
    fn type_and_value(&mut self, syntax: &syntax::Variable) -> Typed<(Declared, Option<Expr>)> {
        let Some(initializer) = &syntax.initializer else {
            return Ok((self.resolve(&syntax.ty)?, None));
        };
        if !syntax.ty.has_auto() {
            let mut declared = self.resolve(&syntax.ty)?;
            let value = self.initial_value(initializer, &declared)?;
            if matches!(declared.ty, Type::Array(_, 0)) && !declared.is_reference {
                declared.ty = value.ty.clone();
            }
            return Ok((declared, Some(value)));
        }
        let value = self.expression(initializer)?;
        let (ty, qualifiers) = match (&*syntax.ty.kind, super::convert::decayed(&value)) {
            (TypeKind::Reference(_), _) => (value.ty.clone(), value.place.unwrap_or_default()),
            (TypeKind::Pointer(_), Type::Pointer(to, qualifiers)) => ((*to).clone(), qualifiers),
            (_, ty) => (ty, Default::default()),
        };
        let declared = self.resolve_with(
            &syntax.ty,
            Some(&Declared {
                qualifiers,
                ..Declared::plain(ty)
            }),
        )?;
        Ok((declared.clone(), Some(self.pass(value, &declared)?)))
    }

    /// Declares a variable in a function. A private one is given back, with its first value.
    pub(super) fn local_variable(
        &mut self,
        syntax: &syntax::Variable,
    ) -> Typed<Option<(VariableId, Option<Expr>)>> {
        let (declared, mut value) = self.type_and_value(syntax).inspect_err(|_| {
            // With the right type, later uses can still be checked.
            let declared = self
                .resolve(&syntax.ty)
                .ok()
                .filter(|declared| !declared.qualifiers.constant && self.size(&declared.ty) > 0);
            if declared.is_none_or(|declared| self.declare_local(syntax, &declared).is_err()) {
                self.scopes[self.scope]
                    .names
                    .insert(syntax.name.clone(), vec![Entity::Poisoned]);
            }
        })?;
        let space = syntax.specifiers.storage.max(declared.qualifiers.space);
        if space != Space::Generic || syntax.specifiers.is_static {
            let place = self.static_variable(syntax, declared, value);
            self.bind_new(
                syntax,
                place.clone().map_or(Entity::Poisoned, Entity::Value),
            )?;
            return place.map(|_| None);
        }
        let id = self.declare_local(syntax, &declared)?;
        self.require_complete(&declared.stored(), syntax.span)?;
        if value.is_none() && declared.is_reference {
            return Err(Diagnostic::at(
                syntax.span,
                "a reference must be given something to refer to",
            )
            .help("add `= variable`"));
        }
        if value.is_none() && self.needs_construction(&declared.ty) {
            value = Some(self.default_value(&declared.ty, syntax.span)?);
        }
        let known = value
            .as_ref()
            .filter(|_| declared.qualifiers.constant && !declared.is_reference)
            .and_then(|value| self.fold(value));
        self.known.extend(known.map(|known| (id, known)));
        Ok(Some((id, value)))
    }

    pub(super) fn file_variable(
        &mut self,
        syntax: &Rc<syntax::Variable>,
        scope: ScopeId,
        span: Span,
    ) -> Typed<Entity> {
        self.once(Instance::new(syntax, scope, &[]), span, |typer| {
            let placed = syntax.specifiers.device || syntax.specifiers.storage != Space::Generic;
            let (declared, value) = typer.type_and_value(syntax)?;
            if typer.is_cuda() && !placed && (!declared.qualifiers.constant || value.is_none()) {
                let error = Diagnostic::at(
                    span,
                    format!(
                        "`{}` is a host variable, which a kernel cannot see",
                        syntax.name
                    ),
                );
                return Err(error.help(
                    "pass it as a parameter, or declare it `const`, `__constant__` or `__device__`",
                ));
            }
            typer
                .static_variable(syntax, declared, value)
                .map(Entity::Value)
        })
    }

    /// A variable that outlives its thread. A scalar constant needs no memory, and is just its value.
    fn static_variable(
        &mut self,
        syntax: &syntax::Variable,
        declared: Declared,
        value: Option<Expr>,
    ) -> Typed<Expr> {
        let Declared {
            ty, mut qualifiers, ..
        } = declared;
        let specifiers = &syntax.specifiers;
        let space = match specifiers.storage.max(qualifiers.space) {
            Space::Generic if qualifiers.constant && !specifiers.device => Space::Constant,
            Space::Generic => Space::Global,
            space => space,
        };
        let dynamic =
            space == Space::Shared && specifiers.is_extern && matches!(ty, Type::Array(_, 0));
        if !dynamic {
            self.require_complete(&ty, syntax.span)?;
        }
        if space == Space::Shared && value.is_some() {
            let error = Diagnostic::at(
                syntax.span,
                "memory that a block shares cannot be given a first value",
            );
            return Err(error
                .help("let one thread assign it, then put a barrier before the others read it"));
        }
        let not_constant = |value: &Expr| {
            Diagnostic::at(
                value.span,
                format!("the first value of `{}` must be a constant", syntax.name),
            )
            .help("use numbers, macros and `const` variables")
        };
        let initial = value
            .map(|value| self.fold(&value).ok_or_else(|| not_constant(&value)))
            .transpose()?;
        let settable = specifiers.storage == Space::Constant && !qualifiers.constant;
        if let Some(constant) = initial.as_ref().filter(|_| {
            qualifiers.constant
                && specifiers.storage == Space::Generic
                && qualifiers.space == Space::Generic
                && ty.scalar().is_some()
        }) {
            return Ok(constant.clone());
        }
        qualifiers.constant |= space == Space::Constant;
        if !self.is_cuda() {
            qualifiers.space = space;
        }
        let id = self.new_variable(&syntax.name, ty.clone(), syntax.span);
        self.known.extend(
            initial
                .clone()
                .filter(|_| qualifiers.constant && !settable)
                .map(|known| (id, known)),
        );
        let stored = &mut self.program.variables[id];
        (stored.space, stored.initial, stored.dynamic) = (space, initial, dynamic);
        Ok(variable(id, ty, qualifiers, syntax.span))
    }
}

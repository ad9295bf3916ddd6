//! Chooses among functions of one name.

use std::rc::Rc;

use super::scope::{Entity, ScopeId};
use super::template::{Binding, Deduction};
use super::{Declared, Typed, Typer};
use crate::lang::syntax::{self, Decl, TypeKind};
use crate::lang::tree::Expr;
use crate::lang::types::{Qualifiers, Type};
use crate::source::{Diagnostic, Span};

/// Braces have no type until a parameter gives them one.
#[derive(Clone)]
pub enum Argument<'a> {
    Value(Expr),
    Braces(&'a syntax::Expr),
}

impl Argument<'_> {
    pub fn value(&self) -> Option<&Expr> {
        if let Argument::Value(value) = self {
            Some(value)
        } else {
            None
        }
    }
}

/// A function with its template parameters bound.
#[derive(Clone)]
pub struct Candidate {
    pub declaration: Rc<syntax::Function>,
    /// Where its template parameters are in scope.
    pub scope: ScopeId,
    pub parameters: Vec<Declared>,
    /// The struct that it is a method or constructor of.
    pub owner: Option<Type>,
    /// The declaration that gives the default arguments, which may be a prototype.
    pub defaults: Rc<syntax::Function>,
    /// The total cost of converting the arguments, or `None` if one cannot be.
    pub cost: Option<u32>,
}

pub struct Call<'a> {
    pub name: &'a str,
    pub written: &'a [Binding],
    /// The qualifiers of the object that a method is called on.
    pub object: Option<Qualifiers>,
    pub arguments: &'a [Argument<'a>],
    /// Whether an argument may be converted by a constructor or an operator.
    pub user_conversions: bool,
    pub span: Span,
}

pub fn functions(entities: &[Entity]) -> Vec<(Rc<syntax::Function>, ScopeId)> {
    let function = |entity: &Entity| {
        if let Entity::Pending(Decl::Function(function), scope) = entity {
            Some((function.clone(), *scope))
        } else {
            None
        }
    };
    entities.iter().filter_map(function).collect()
}

impl Typer {
    pub(super) fn runs_on_device(&self, function: &syntax::Function, scope: ScopeId) -> bool {
        let specifiers = &function.specifiers;
        !self.is_cuda()
            || self.on_host
            || self.is_library(scope)
            || specifiers.device
            || specifiers.kernel
            || specifiers.constexpr
    }

    /// Every candidate that has a signature for this call, best first. Errors in signatures go to `failures`.
    pub(super) fn rank(
        &mut self,
        entities: &[Entity],
        call: &Call,
        failures: &mut Vec<Diagnostic>,
    ) -> Vec<Candidate> {
        let mut declarations = functions(entities);
        for (method, scope) in declarations
            .clone()
            .into_iter()
            .filter(|(function, _)| function.body.is_none())
        {
            // A method that is defined outside its struct is typed inside it.
            let Some(info) = self.scopes[scope]
                .owner
                .as_ref()
                .and_then(|owner| self.info(owner))
            else {
                continue;
            };
            let outside =
                functions(&self.find(scope, &format!("{}::{}", info.name, method.path.last.name)));
            declarations.extend(
                outside
                    .into_iter()
                    .map(|(definition, _)| (definition, scope)),
            );
        }
        let mut candidates = Vec::new();
        for (declaration, scope) in &declarations {
            match self.candidate(declaration, *scope, call) {
                Ok(candidate) => candidates.extend(candidate),
                Err(error) => failures.push(error),
            }
        }
        self.specialize(&mut candidates, &declarations, call);
        let prototypes: Vec<Candidate> = candidates
            .iter()
            .filter(|candidate| candidate.declaration.body.is_none())
            .cloned()
            .collect();
        for candidate in &mut candidates {
            let same = |prototype: &&Candidate| {
                prototype
                    .parameters
                    .iter()
                    .map(Declared::stored)
                    .eq(candidate.parameters.iter().map(Declared::stored))
            };
            if let Some(prototype) = prototypes.iter().find(same).filter(|_| {
                candidate
                    .declaration
                    .parameters
                    .iter()
                    .all(|each| each.initializer.is_none())
            }) {
                candidate.defaults = prototype.declaration.clone();
            }
            candidate.cost = self.call_cost(candidate, call);
        }
        candidates.sort_by_key(|candidate| {
            let function = &candidate.declaration;
            let host_only = !self.runs_on_device(function, candidate.scope)
                && !self.runs_on_device(&candidate.defaults, candidate.scope);
            let open_parameters = function.template.as_ref().map_or(0, |parameters| parameters.len());
            let bare_parameters = function
                .parameters
                .iter()
                .filter(|each| matches!(&*each.ty.kind, TypeKind::Named(path) if path.as_plain().is_some()))
                .count();
            (
                candidate.cost.is_none(),
                host_only,
                candidate.cost,
                function.body.is_none(),
                self.is_library(candidate.scope),
                open_parameters,
                bare_parameters,
            )
        });
        candidates
    }

    fn candidate(
        &mut self,
        declaration: &Rc<syntax::Function>,
        scope: ScopeId,
        call: &Call,
    ) -> Typed<Option<Candidate>> {
        // Outside its struct, a method repeats the struct's template parameters, which are already bound.
        let repeats_owner = declaration
            .path
            .scopes
            .last()
            .is_some_and(|owner| owner.arguments.is_some());
        let template = if repeats_owner {
            &None
        } else {
            &declaration.template
        };
        if template
            .as_ref()
            .is_some_and(|parameters| parameters.is_empty())
        {
            return Ok(None);
        }
        let mut deduction = Deduction::new(template, call.written);
        for (parameter, argument) in declaration
            .parameters
            .iter()
            .zip(call.arguments)
            .filter(|_| template.is_some())
        {
            match (argument.value(), &*parameter.ty.kind) {
                (Some(value), TypeKind::Reference(_)) => self.deduce(
                    &parameter.ty,
                    &value.ty,
                    value.place.unwrap_or_default(),
                    &mut deduction,
                ),
                (Some(value), _) => self.deduce(
                    &parameter.ty,
                    &super::convert::decayed(value),
                    Qualifiers::default(),
                    &mut deduction,
                ),
                _ => {}
            }
        }
        let Some(bindings) = self.complete(deduction, scope, call.span) else {
            return Ok(None);
        };
        let inner = self.instance_scope(declaration, template, scope, &bindings);
        let owner = self.scopes[scope]
            .owner
            .clone()
            .filter(|_| !declaration.specifiers.friend);
        let parameters = self.signature(declaration, inner, call.span)?;
        Ok(Some(Candidate {
            declaration: declaration.clone(),
            scope: inner,
            parameters,
            owner,
            defaults: declaration.clone(),
            cost: None,
        }))
    }

    pub(super) fn signature(
        &mut self,
        declaration: &syntax::Function,
        scope: ScopeId,
        span: Span,
    ) -> Typed<Vec<Declared>> {
        self.within(scope, span, |typer| {
            declaration
                .parameters
                .iter()
                .map(|parameter| typer.parameter_type(&parameter.ty))
                .collect()
        })
    }

    fn parameter_type(&mut self, syntax: &syntax::TypeExpr) -> Typed<Declared> {
        let declared = match &*syntax.kind {
            // The outermost length is ignored, so it need not be constant.
            TypeKind::Array(element, _) => self.resolve(element).map(|inner| Declared {
                ty: Type::Array(inner.ty.into(), 0),
                ..inner
            })?,
            _ => self.resolve(syntax)?,
        };
        Ok(match &declared.ty {
            Type::Array(element, _) if !declared.is_reference => {
                Declared::plain(Type::Pointer(element.clone(), declared.qualifiers))
            }
            _ => declared,
        })
    }

    /// Puts each `template <>` function in the place of the instance that it specialises.
    fn specialize(
        &mut self,
        candidates: &mut [Candidate],
        declarations: &[(Rc<syntax::Function>, ScopeId)],
        call: &Call,
    ) {
        for (special, scope) in declarations
            .iter()
            .filter(|(function, _)| function.template.as_ref().is_some_and(|all| all.is_empty()))
        {
            let written = self.within(*scope, call.span, |typer| {
                typer.bind_loosely(&special.path.last)
            });
            let (Ok(written), Ok(parameters)) =
                (written, self.signature(special, *scope, call.span))
            else {
                continue;
            };
            for candidate in candidates.iter_mut() {
                let bindings = self
                    .instance_scopes
                    .iter()
                    .find(|(_, inner)| **inner == candidate.scope)
                    .map(|(instance, _)| &instance.bindings);
                let same_parameters = parameters
                    .iter()
                    .map(Declared::stored)
                    .eq(candidate.parameters.iter().map(Declared::stored));
                if candidate.declaration.template.is_some()
                    && same_parameters
                    && bindings.is_some_and(|all| all.starts_with(&written))
                {
                    (candidate.declaration, candidate.scope) = (special.clone(), *scope);
                }
            }
        }
    }

    fn call_cost(&mut self, candidate: &Candidate, call: &Call) -> Option<u32> {
        let missing = candidate.defaults.parameters.get(call.arguments.len()..)?;
        if missing
            .iter()
            .any(|parameter| parameter.initializer.is_none())
        {
            return None;
        }
        let mut total = call.object.map_or(0, |object| {
            u32::from(object.constant != candidate.declaration.is_const)
        });
        for (argument, parameter) in call.arguments.iter().zip(&candidate.parameters) {
            total += match argument {
                Argument::Value(value) => {
                    self.conversion_cost(value, parameter, call.user_conversions)?
                }
                Argument::Braces(_) => super::convert::USER_CONVERSION,
            };
        }
        Some(total)
    }
}

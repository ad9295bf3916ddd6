//! Binds template parameters: from written arguments, by deduction, or to their defaults.

use std::fmt;
use std::rc::Rc;

use super::scope::{Entity, ScopeId};
use super::{Declared, Instance, Typed, Typer};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::syntax::{
    ExprKind, Segment, Template, TemplateArgument, TemplateParameter, TypeExpr, TypeKind,
};
use crate::lang::tree::Expr;
use crate::lang::types::{Qualifiers, Type};
use crate::source::{Diagnostic, Span, count};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    Type(Type, Qualifiers),
    Value(i128),
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Binding::Type(ty, _) => ty.fmt(f),
            Binding::Value(value) => value.fmt(f),
        }
    }
}

/// What is known so far of a template's parameters.
pub struct Deduction<'a> {
    parameters: &'a [TemplateParameter],
    pub found: Vec<Option<Binding>>,
    written: usize,
    /// Two arguments asked for different things.
    pub conflict: bool,
}

impl<'a> Deduction<'a> {
    pub fn new(template: &'a Template, written: &[Binding]) -> Self {
        let parameters = template.as_deref().unwrap_or(&[]);
        let found = (0..parameters.len())
            .map(|index| written.get(index).cloned())
            .collect();
        Deduction {
            parameters,
            found,
            written: written.len(),
            conflict: written.len() > parameters.len(),
        }
    }

    fn learn(&mut self, name: Option<&str>, binding: Binding) {
        let Some(index) = self
            .parameters
            .iter()
            .position(|parameter| Some(parameter.name.as_str()) == name)
        else {
            return;
        };
        if index >= self.written {
            self.conflict |= *self.found[index].get_or_insert(binding.clone()) != binding;
        }
    }
}

impl Typer {
    /// The scope in which a template's parameters stand for `bindings`.
    pub(super) fn instance_scope<T>(
        &mut self,
        declaration: &Rc<T>,
        template: &Template,
        parent: ScopeId,
        bindings: &[Binding],
    ) -> ScopeId {
        let Some(parameters) = template else {
            return parent;
        };
        let instance = Instance::new(declaration, parent, bindings);
        if let Some(&scope) = self.instance_scopes.get(&instance) {
            return scope;
        }
        let scope = self.parameter_scope(parameters, parent, bindings);
        self.instance_scopes.insert(instance, scope);
        scope
    }

    fn parameter_scope(
        &mut self,
        parameters: &[TemplateParameter],
        parent: ScopeId,
        bindings: &[Binding],
    ) -> ScopeId {
        let scope = self.new_scope(parent);
        for (parameter, binding) in parameters.iter().zip(bindings) {
            let entity = match binding {
                Binding::Type(ty, qualifiers) => Entity::Type(Declared {
                    qualifiers: *qualifiers,
                    ..Declared::plain(ty.clone())
                }),
                Binding::Value(value) => {
                    let declared = parameter
                        .value_type
                        .as_ref()
                        .and_then(|ty| self.within(scope, ty.span, |typer| typer.resolve(ty)).ok());
                    let scalar = declared
                        .and_then(|declared| declared.ty.scalar())
                        .unwrap_or(Scalar::I32);
                    Entity::Value(Expr::constant(
                        Value::integer(scalar, *value),
                        Span::default(),
                    ))
                }
            };
            self.bind(scope, &parameter.name, entity);
        }
        scope
    }

    fn binding(&mut self, argument: &TemplateArgument) -> Typed<Binding> {
        match argument {
            TemplateArgument::Type(ty) => self
                .resolve(ty)
                .map(|declared| Binding::Type(declared.ty, declared.qualifiers)),
            TemplateArgument::Value(value) => self
                .integer_constant(value, "a template argument")
                .map(Binding::Value),
        }
    }

    /// The arguments written after a name, whatever its parameters are.
    pub(super) fn bind_loosely(&mut self, segment: &Segment) -> Typed<Vec<Binding>> {
        segment
            .arguments
            .as_deref()
            .unwrap_or(&[])
            .iter()
            .map(|argument| self.binding(argument))
            .collect()
    }

    pub(super) fn bind_explicit(
        &mut self,
        template: &Template,
        segment: &Segment,
        scope: ScopeId,
        span: Span,
    ) -> Typed<Vec<Binding>> {
        if segment.arguments.is_none()
            && let Some(bindings) = self.enclosing_instance(&segment.name)
        {
            return Ok(bindings);
        }
        let written = self.bind_loosely(segment)?;
        self.complete(Deduction::new(template, &written), scope, span)
            .ok_or_else(|| {
                let parameters = template.as_deref().unwrap_or(&[]);
                let kinds = parameters.iter().map(|each| {
                    format!(
                        "{} {}",
                        if each.value_type.is_some() {
                            "a number for"
                        } else {
                            "a type for"
                        },
                        each.name
                    )
                });
                let name = segment.name.trim_start_matches("struct ");
                let error = Diagnostic::at(
                    span,
                    format!(
                        "`{name}` takes {}",
                        count(parameters.len() as u64, "template argument")
                    ),
                );
                error.help(
                    format!("write `{name}<{}>`", kinds.collect::<Vec<_>>().join(", "))
                        .replace("<>", ""),
                )
            })
    }

    /// Fills in the defaults. `None` if a parameter is left over, or bound to the wrong kind of thing.
    pub(super) fn complete(
        &mut self,
        deduction: Deduction,
        scope: ScopeId,
        span: Span,
    ) -> Option<Vec<Binding>> {
        let mut bindings = Vec::new();
        for (parameter, found) in deduction.parameters.iter().zip(deduction.found) {
            let binding = found.or_else(|| {
                let inner = self.parameter_scope(deduction.parameters, scope, &bindings);
                let default = parameter.default.as_ref()?;
                self.within(inner, span, |typer| typer.binding(default))
                    .ok()
            })?;
            if matches!(binding, Binding::Value(_)) != parameter.value_type.is_some() {
                return None;
            }
            bindings.push(binding);
        }
        (!deduction.conflict).then_some(bindings)
    }

    /// Learns parameters by laying `pattern` over a type that has these qualifiers.
    pub(super) fn deduce(
        &self,
        pattern: &TypeExpr,
        ty: &Type,
        mut qualifiers: Qualifiers,
        deduction: &mut Deduction,
    ) {
        qualifiers.constant &= !pattern.qualifiers.constant;
        qualifiers.volatile &= !pattern.qualifiers.volatile;
        if qualifiers.space == pattern.qualifiers.space {
            qualifiers.space = Default::default();
        }
        match (&*pattern.kind, ty) {
            (TypeKind::Named(path), _) => match (&path.last.arguments, self.info(ty)) {
                (Some(patterns), Some(info)) if info.name == path.last.name => {
                    patterns
                        .iter()
                        .zip(&info.bindings)
                        .for_each(|(pattern, binding)| {
                            self.deduce_argument(pattern, binding, deduction)
                        });
                }
                _ => deduction.learn(
                    path.as_plain().map(|name| name.as_str()),
                    Binding::Type(ty.clone(), qualifiers),
                ),
            },
            (TypeKind::Reference(inner), _) => self.deduce(inner, ty, qualifiers, deduction),
            (
                TypeKind::Pointer(inner) | TypeKind::Array(inner, _),
                Type::Pointer(to, qualifiers),
            ) => self.deduce(inner, to, *qualifiers, deduction),
            (TypeKind::Array(inner, length), Type::Array(element, count)) => {
                self.deduce(inner, element, qualifiers, deduction);
                if let Some(length) = length {
                    self.deduce_argument(
                        &TemplateArgument::Value(length.clone()),
                        &Binding::Value((*count).into()),
                        deduction,
                    );
                }
            }
            _ => {}
        }
    }

    fn deduce_argument(
        &self,
        pattern: &TemplateArgument,
        binding: &Binding,
        deduction: &mut Deduction,
    ) {
        match (pattern, binding) {
            (TemplateArgument::Type(pattern), Binding::Type(ty, qualifiers)) => {
                self.deduce(pattern, ty, *qualifiers, deduction)
            }
            (TemplateArgument::Value(value), Binding::Value(_)) => {
                if let ExprKind::Name(path) = &value.kind {
                    deduction.learn(path.as_plain().map(|name| name.as_str()), binding.clone());
                }
            }
            _ => {}
        }
    }

    /// The specialisation's own bindings, if its `patterns` fit `bindings`.
    pub(super) fn match_specialization(
        &mut self,
        template: &Template,
        patterns: &[TemplateArgument],
        bindings: &[Binding],
        scope: ScopeId,
        span: Span,
    ) -> Option<Vec<Binding>> {
        let mut deduction = Deduction::new(template, &[]);
        patterns
            .iter()
            .zip(bindings)
            .for_each(|(pattern, binding)| self.deduce_argument(pattern, binding, &mut deduction));
        let own = self.complete(deduction, scope, span)?;
        let inner = self.parameter_scope(template.as_deref().unwrap_or(&[]), scope, &own);
        let spelled: Vec<Binding> = self
            .within(inner, span, |typer| {
                patterns
                    .iter()
                    .map(|pattern| typer.binding(pattern))
                    .collect()
            })
            .ok()?;
        bindings.starts_with(&spelled).then_some(own)
    }
}

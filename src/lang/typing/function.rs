//! Types the body of a function, once for each instance.

use std::sync::Arc;

use super::convert::{deref, variable};
use super::overload::Candidate;
use super::scope::Entity;
use super::{Declared, Instance, Typed, Typer};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::syntax::{self, CONSTRUCTOR};
use crate::lang::tree::{Expr, ExprKind, Function, FunctionId, Stmt, StmtKind, VariableId};
use crate::lang::types::{Qualifiers, Type};
use crate::source::{Diagnostic, Span};

impl Candidate {
    fn is_constructor(&self) -> bool {
        self.declaration.path.last.name == CONSTRUCTOR
    }

    pub fn takes_this(&self) -> bool {
        self.owner.is_some()
            && !self.is_constructor()
            && !self.declaration.specifiers.is_static
            && !self.defaults.specifiers.is_static
    }

    pub fn this_type(&self) -> Type {
        self.owner
            .clone()
            .unwrap_or(Type::Void)
            .pointer(Qualifiers {
                constant: self.declaration.is_const,
                ..Qualifiers::default()
            })
    }
}

impl Typer {
    /// The function and what it returns, or all the errors in it.
    pub(super) fn instantiate(
        &mut self,
        candidate: &Candidate,
        span: Span,
    ) -> Result<(FunctionId, Declared), Vec<Diagnostic>> {
        let instance = Instance::new(&candidate.declaration, candidate.scope, &[]);
        if !self.functions.contains_key(&instance) {
            let id = self.program.functions.len();
            self.functions.insert(instance.clone(), Ok(id));
            let earlier = std::mem::take(&mut self.errors);
            let outcome = self.within(candidate.scope, span, |typer| {
                typer.scoped(|typer| typer.define(candidate))
            });
            let failed = outcome.map_err(|error| self.report(error)).is_err();
            let errors = std::mem::replace(&mut self.errors, earlier);
            if failed || !errors.is_empty() {
                self.functions.insert(instance.clone(), Err(errors));
            }
        }
        let id = self.functions[&instance].clone()?;
        let result = self
            .returned
            .get(&id)
            .cloned()
            .ok_or_else(|| vec![super::kernel::recursion(span)])?;
        Ok((id, result))
    }

    fn define(&mut self, candidate: &Candidate) -> Typed<()> {
        let declaration = &candidate.declaration;
        let (id, span) = (self.program.functions.len(), declaration.path.span);
        self.program.functions.push(Function {
            name: declaration.path.last.name.clone(),
            span,
            parameters: Vec::new(),
            result: Type::Void,
            body: Arc::default(),
            built_in: self.frame.built_in,
            block_size: None,
            most_threads: None,
        });
        self.frame.is_constructor = candidate.is_constructor();
        self.frame.result = match &candidate.owner {
            Some(owner) if candidate.is_constructor() => Some(Declared::plain(owner.clone())),
            _ if declaration.result.has_auto() => None,
            _ => Some(self.resolve(&declaration.result)?),
        };
        self.returned
            .extend(self.frame.result.clone().map(|result| (id, result)));
        let parameters = self.parameters(candidate)?;
        let first = if candidate.is_constructor() {
            self.construct_fields(candidate)?
        } else {
            Vec::new()
        };
        let mut body: Vec<Stmt> = first
            .into_iter()
            .map(|kind| Stmt { site: None, kind })
            .collect();
        body.extend(self.statements(declaration.body.as_deref().unwrap_or(&[])));
        if candidate.is_constructor() {
            body.push(Stmt {
                site: None,
                kind: StmtKind::Return(self.frame.this.clone()),
            });
        }
        let result = self
            .frame
            .result
            .clone()
            .unwrap_or(Declared::plain(Type::Void));
        let function = &mut self.program.functions[id];
        (function.parameters, function.result, function.body) =
            (parameters, result.stored(), Arc::new(body));
        self.returned.insert(id, result);
        Ok(())
    }

    fn parameters(&mut self, candidate: &Candidate) -> Typed<Vec<VariableId>> {
        let mut parameters = Vec::new();
        if candidate.takes_this() {
            let span = candidate.declaration.path.span;
            let id = self.new_variable("this", candidate.this_type(), span);
            self.frame.this = Some(deref(variable(
                id,
                candidate.this_type(),
                Qualifiers::default(),
                span,
            )));
            parameters.push(id);
        }
        for (syntax, declared) in candidate
            .declaration
            .parameters
            .iter()
            .zip(&candidate.parameters)
        {
            self.require_complete(&declared.stored(), syntax.span)?;
            parameters.push(self.declare_local(syntax, declared)?);
        }
        Ok(parameters)
    }

    /// A constructor builds its object in a variable, and returns it.
    fn construct_fields(&mut self, candidate: &Candidate) -> Typed<Vec<StmtKind>> {
        let (declaration, ty) = (
            &candidate.declaration,
            candidate.owner.clone().unwrap_or(Type::Void),
        );
        let id = self.new_variable("", ty.clone(), declaration.path.span);
        let this = variable(id, ty.clone(), Qualifiers::default(), declaration.path.span);
        self.frame.this = Some(this.clone());
        let mut body = vec![StmtKind::Declare(vec![(id, None)])];
        let fields = self
            .info(&ty)
            .map(|info| info.fields.clone())
            .unwrap_or_default();
        let mut written = Vec::new();
        let mut of_bases = Vec::new();
        for initializer @ (name, span, values) in &declaration.field_initializers {
            let is_named = |ty: &Type| self.info(ty).is_some_and(|info| info.name == *name);
            match self.bases(&ty).iter().find(|base| is_named(&base.ty)) {
                Some(base) => of_bases.push((base.field, initializer)),
                // It hands all the work to another constructor.
                None if is_named(&ty) => {
                    body.push(assignment(this, self.construct(&ty, values, *span)?));
                    return Ok(body);
                }
                None => written.push(initializer),
            }
        }
        for (index, field) in fields.iter().enumerate() {
            let target = self.field(this.clone(), index, field.span);
            let own = written
                .iter()
                .position(|(name, ..)| *name == field.name)
                .map(|at| written.remove(at));
            let of_base = of_bases
                .iter()
                .find(|(held_in, _)| *held_in == Some(index))
                .map(|(_, initializer)| *initializer);
            let value = match (own.or(of_base), &field.initializer) {
                (Some((_, span, values)), _) => self.construct(&target.ty, values, *span)?,
                (None, Some(default)) => {
                    self.initial_value(default, &Declared::plain(target.ty.clone()))?
                }
                (None, None) if self.needs_construction(&target.ty) => {
                    self.default_value(&target.ty, field.span)?
                }
                (None, None) => continue,
            };
            self.assign_parts(target, value, &mut body)?;
        }
        // What is left names a member of an anonymous union, or nothing.
        for (name, span, values) in written {
            let target = self.member(this.clone(), name, *span)?;
            let value = self.construct(&target.ty, values, *span)?;
            self.assign_parts(target, value, &mut body)?;
        }
        Ok(body)
    }

    /// C cannot assign an array, so each element is assigned.
    fn assign_parts(&mut self, target: Expr, value: Expr, body: &mut Vec<StmtKind>) -> Typed<()> {
        let (Type::Array(element, length), ExprKind::Aggregate(_) | ExprKind::Zero, span) =
            (target.ty.clone(), &value.kind, value.span)
        else {
            body.push(assignment(target, value));
            return Ok(());
        };
        let mut parts = if let ExprKind::Aggregate(parts) = value.kind {
            parts
        } else {
            Vec::new()
        }
        .into_iter();
        let first = self.decay(target)?;
        (0..length).try_for_each(|index| {
            self.nested(span, |typer| {
                let place = deref(typer.offset(
                    first.clone(),
                    Expr::constant(Value::integer(Scalar::I32, index.into()), span),
                    span,
                )?);
                typer.assign_parts(
                    place,
                    parts
                        .next()
                        .unwrap_or(Expr::new(ExprKind::Zero, (*element).clone(), span)),
                    body,
                )
            })
        })
    }

    pub(super) fn return_statement(
        &mut self,
        value: Option<&syntax::Expr>,
        span: Span,
    ) -> Typed<StmtKind> {
        let value = match (value, self.frame.result.clone()) {
            (None, _) if self.frame.is_constructor => self.frame.this.clone(),
            (None, Some(result)) if result.ty != Type::Void => {
                return Err(Diagnostic::at(
                    span,
                    format!("this function must return a `{}`", result.ty),
                )
                .help("put a value after `return`"));
            }
            (None, _) => None,
            (Some(value), None) => {
                let value = self.value(value)?;
                self.frame.result = Some(Declared::plain(value.ty.clone()));
                Some(value)
            }
            (Some(value), Some(result)) if result.ty == Type::Void => {
                let value = self.expression(value)?;
                if value.ty != Type::Void {
                    let error =
                        Diagnostic::at(value.span, "a `void` function cannot return a value");
                    return Err(error.help("a kernel gives its results by writing to a buffer"));
                }
                let steps = [StmtKind::Expr(value), StmtKind::Return(None)];
                return Ok(StmtKind::Block(
                    steps.map(|kind| Stmt { site: None, kind }).into(),
                ));
            }
            // Compilers build a local that is returned in its place, with no copy.
            (
                Some(
                    value @ syntax::Expr {
                        kind: syntax::ExprKind::Name(_),
                        ..
                    },
                ),
                Some(result),
            ) if !result.is_reference => Some(
                self.expression(value)
                    .and_then(|value| self.convert(value, &result.ty))?,
            ),
            (Some(value), Some(result)) => Some(self.initial_value(value, &result)?),
        };
        Ok(StmtKind::Return(value))
    }

    /// Binds a new private variable to its name.
    pub(super) fn declare_local(
        &mut self,
        syntax: &syntax::Variable,
        declared: &Declared,
    ) -> Typed<VariableId> {
        let id = self.new_variable(&syntax.name, declared.stored(), syntax.span);
        let stored = variable(id, declared.stored(), declared.qualifiers, syntax.span);
        self.bind_new(
            syntax,
            Entity::Value(if declared.is_reference {
                deref(stored)
            } else {
                stored
            }),
        )?;
        Ok(id)
    }
}

fn assignment(target: Expr, value: Expr) -> StmtKind {
    let (ty, span) = (target.ty.clone(), value.span);
    StmtKind::Expr(Expr::new(
        ExprKind::Assign(target.into(), value.into()),
        ty,
        span,
    ))
}

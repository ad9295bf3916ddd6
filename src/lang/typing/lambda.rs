//! Lambdas. Each is a struct of what it copies, with an `operator()`.
//!
//! What it captures by reference needs no field: its body names the caller's variable, which so stays in registers.

use std::rc::Rc;

use smol_str::format_smolstr;

use super::Typer;
use super::entity::{DeclaredType, Entity, Overload, ScopeId};
use super::error::{TypeResult, already_reported};
use super::node::deref;
use crate::lang::parse::syntax::{
    CALL_OPERATOR, CaptureMode, Decl, Lambda, QualifiedName, Specifiers, StructDecl, TypeExpr,
    TypeKind, UnqualifiedName, VariableDecl,
};
use crate::lang::token::Name;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};
use crate::source::Span;

/// The name of every lambda's struct.
const CLOSURE: &str = "(lambda)";
const THIS: &str = "this";

impl Typer {
    pub(super) fn lambda(&mut self, lambda: &Lambda, span: Span) -> TypeResult<Expr> {
        // The body is typed when it is called, so this scope keeps what its names mean now.
        let scope = self.new_scope(self.scope);
        let mut copies = Vec::new();
        for capture in &lambda.captures {
            let value = self.expression(&capture.value)?;
            self.capture(&capture.name, value, Some(capture.mode), scope, &mut copies);
        }
        for word in &lambda.words {
            if lambda.captures.iter().all(|capture| capture.name != *word) {
                self.capture_word(word, lambda.default, scope, &mut copies, span)?;
            }
        }
        if let Some(object) = self.implicit_object() {
            let this = self.address_of(object)?;
            self.bind(scope, &THIS.into(), Entity::Value(this));
        }

        let mut members = vec![Decl::Function(lambda.function.clone())];
        let mut values = Vec::new();
        for (name, value) in copies {
            members.push(self.capture_field(name, &value, scope));
            values.push(self.copy_of(value)?);
        }
        let ty = self.closure_type(members, scope, span)?;
        Ok(Expr::new(ExprKind::Aggregate(values), ty, span))
    }

    /// An empty object whose `operator()` is `functions`, which are the overloads of one name.
    pub(super) fn function_object(
        &mut self,
        functions: &[Overload],
        span: Span,
    ) -> TypeResult<Expr> {
        let ty = self.closure_type(Vec::new(), self.scope, span)?;
        let members = self.struct_info(&ty).ok_or_else(already_reported)?.scope;
        for Overload { declaration, scope } in functions {
            let function = Entity::Unchecked(Decl::Function(declaration.clone()), *scope);
            self.bind(members, &CALL_OPERATOR.into(), function);
        }
        Ok(Expr::zero(&ty, span))
    }

    fn closure_type(&mut self, members: Vec<Decl>, scope: ScopeId, span: Span) -> TypeResult<Type> {
        // Instances are told apart by the address of their syntax and their scope, and this syntax does not last.
        let scope = self.new_scope(scope);
        let name = UnqualifiedName::plain(CLOSURE);
        let definition = Decl::Struct(Rc::new(StructDecl {
            name: name.clone(),
            template: None,
            is_union: false,
            is_variable: false,
            specifiers: Specifiers::default(),
            bases: Vec::new(),
            members,
        }));
        match self.struct_entity(&[Entity::Unchecked(definition, scope)], &name, span)? {
            Entity::Type(closure) => Ok(closure.ty),
            _ => Err(already_reported()),
        }
    }

    /// The object that a method is called on when none is written. In a lambda it is that of the method round it.
    pub(super) fn implicit_object(&self) -> Option<Expr> {
        if let [Entity::Value(this)] = self.lookup_unqualified(self.scope, THIS) {
            return Some(deref(this.clone()));
        }
        self.function.this.clone().filter(|_| !self.is_in_closure())
    }

    fn is_in_closure(&self) -> bool {
        let info = self
            .function
            .this
            .as_ref()
            .and_then(|this| self.struct_info(&this.ty));
        info.is_some_and(|info| info.name == CLOSURE)
    }

    /// Captures what a word of the body names, if that is a variable or a field.
    fn capture_word(
        &mut self,
        word: &Name,
        default: Option<CaptureMode>,
        scope: ScopeId,
        copies: &mut Vec<(Name, Expr)>,
        span: Span,
    ) -> TypeResult<()> {
        match (
            self.lookup_unqualified(self.scope, word),
            self.function.this.clone(),
        ) {
            ([Entity::Value(value)], _) if word != THIS => {
                let value = Expr {
                    span,
                    ..value.clone()
                };
                let mode = if self.needs_capture(&value) {
                    default
                } else {
                    Some(CaptureMode::Reference)
                };
                self.capture(word, value, mode, scope, copies);
            }
            ([Entity::Field], Some(this)) => {
                // An outer lambda's copies are variables to this one, but an object's fields are reached in place.
                let mode = if self.is_in_closure() {
                    default
                } else {
                    Some(CaptureMode::Reference)
                };
                let value = self.member(this, word, span)?;
                self.capture(word, value, mode, scope, copies);
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether `value` belongs to a thread's call, and is no constant.
    fn needs_capture(&self, value: &Expr) -> bool {
        let mut is_local = false;
        value.walk(&mut |part| {
            if let ExprKind::Variable(id) = part.kind {
                is_local |= self.program.variables[id].space == Space::Private
                    && !self.constants.contains_key(&id);
            }
        });
        is_local
    }

    fn capture(
        &mut self,
        name: &Name,
        value: Expr,
        mode: Option<CaptureMode>,
        scope: ScopeId,
        copies: &mut Vec<(Name, Expr)>,
    ) {
        match mode {
            Some(CaptureMode::Copy)
                if self.needs_capture(&value) || value.root_variable().is_none() =>
            {
                copies.push((name.clone(), value))
            }
            Some(_) => self.bind(scope, name, Entity::Value(value)),
            None => self.bind(scope, name, Entity::Uncaptured),
        }
    }

    /// The field that holds a copy of `value`. Its type gets a name in `scope` that no user can write.
    fn capture_field(&mut self, name: Name, value: &Expr, scope: ScopeId) -> Decl {
        let declared = if value.ty.is_array() {
            DeclaredType::plain(value.ty.clone())
        } else {
            DeclaredType::of_copy(value)
        };
        let type_name = format_smolstr!("type of {name}");
        self.bind(scope, &type_name, Entity::Type(declared));
        let ty = TypeExpr::new(
            TypeKind::Named(QualifiedName::plain(type_name, value.span)),
            value.span,
        );
        Decl::Variable(Rc::new(VariableDecl {
            name,
            ..VariableDecl::unnamed(ty, Specifiers::default())
        }))
    }
}

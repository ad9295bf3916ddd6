//! A call, and the functions that might answer it.

use std::rc::Rc;

use super::entity::{DeclaredType, ScopeId, TemplateBinding};
use crate::lang::parse::syntax::{self, FunctionDecl};
use crate::lang::tree::Expr;
use crate::lang::types::{Qualifiers, Type};
use crate::source::Span;

/// How far some arguments are from their parameters. The overload with the lowest total is chosen.
pub type ConversionCost = u32;

pub const EXACT_MATCH: ConversionCost = 0;
/// Only a `const` is added.
pub const QUALIFICATION: ConversionCost = 1;
/// To `int` from a narrower integer, or to `double` from `float`.
pub const PROMOTION: ConversionCost = 10;
pub const STANDARD_CONVERSION: ConversionCost = 100;
/// OpenCL's widening of a scalar to a vector.
pub const VECTOR_SPLAT: ConversionCost = 200;
/// From another integer to an enum. C++ has no such conversion, so any overload that it would choose comes first.
pub const TO_ENUM: ConversionCost = 500;
/// By a constructor or a conversion function.
pub const USER_CONVERSION: ConversionCost = 1000;

#[derive(Clone)]
pub enum CallArgument<'a> {
    Value(Expr),
    /// Braces have no type until a parameter gives them one.
    Braces(&'a syntax::Expr),
}

impl CallArgument<'_> {
    pub fn value(&self) -> Option<&Expr> {
        match self {
            CallArgument::Value(value) => Some(value),
            CallArgument::Braces(_) => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    pub name: &'a str,
    /// The template arguments that are written after the name.
    pub template_arguments: &'a [TemplateBinding],
    /// What a method would be called on.
    pub object: Option<&'a Expr>,
    pub arguments: &'a [CallArgument<'a>],
    /// False while a user conversion is itself being chosen, since C++ applies only one.
    pub allows_user_conversions: bool,
    pub span: Span,
}

impl<'a> CallSite<'a> {
    pub fn new(name: &'a str, arguments: &'a [CallArgument<'a>], span: Span) -> CallSite<'a> {
        CallSite {
            name,
            template_arguments: &[],
            object: None,
            arguments,
            allows_user_conversions: true,
            span,
        }
    }

    pub fn with_template_arguments(mut self, arguments: &'a [TemplateBinding]) -> Self {
        self.template_arguments = arguments;
        self
    }

    pub fn with_object(mut self, object: &'a Expr) -> Self {
        self.object = Some(object);
        self
    }

    pub fn without_user_conversions(mut self) -> Self {
        self.allows_user_conversions = false;
        self
    }
}

/// A function with its template parameters bound for one call.
#[derive(Clone)]
pub struct Candidate {
    pub declaration: Rc<FunctionDecl>,
    /// Its prototype if it has one, and otherwise `declaration`. This gives the default arguments.
    pub prototype: Rc<FunctionDecl>,
    /// Where its template parameters are in scope.
    pub scope: ScopeId,
    pub parameters: Vec<DeclaredType>,
    /// The struct that it is a method or constructor of.
    pub owner: Option<Type>,
    /// `None` if it is not viable: an argument is missing, extra, or cannot be converted.
    pub cost: Option<ConversionCost>,
}

impl Candidate {
    pub fn is_viable(&self) -> bool {
        self.cost.is_some()
    }

    pub fn has_parameters(&self, parameters: &[DeclaredType]) -> bool {
        let mut pairs = self.parameters.iter().zip(parameters);
        self.parameters.len() == parameters.len()
            && pairs.all(|(own, other)| own.is_same_parameter(other))
    }

    /// The type of `this`, if it is a method that is called on an object.
    pub fn this_type(&self) -> Option<Type> {
        let owner = self.owner.clone()?;
        let is_static =
            self.declaration.specifiers.is_static || self.prototype.specifiers.is_static;
        if is_static || self.declaration.is_constructor() {
            return None;
        }
        Some(owner.pointer(Qualifiers {
            constant: self.declaration.is_const,
            ..Qualifiers::default()
        }))
    }

    pub fn takes_this(&self) -> bool {
        self.this_type().is_some()
    }
}

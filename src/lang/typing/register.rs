//! Makes the names of declarations known, without checking them.

use std::rc::Rc;

use smol_str::format_smolstr;

use super::Typer;
use super::entity::{Entity, Kernel, Overload, ScopeId};
use super::error::syntax_error;
use super::scope::{FILE_SCOPE, LIBRARY_SCOPE};
use crate::lang::parse::ParseError;
use crate::lang::parse::syntax::{Decl, EnumDecl, FunctionDecl, InvalidDecl, QualifiedName, tag};
use crate::lang::prelude::USER_FILE;
use crate::lang::token::Name;

/// The name under which a method is registered when it is defined outside its struct.
pub fn out_of_line_name(owner: &str, method: &str) -> Name {
    format_smolstr!("{owner}::{method}")
}

impl Typer {
    pub(super) fn register_all(&mut self, declarations: &[Decl], scope: ScopeId) {
        for declaration in declarations {
            self.register(declaration, scope);
        }
    }

    pub(super) fn register(&mut self, declaration: &Decl, scope: ScopeId) {
        let unchecked = Entity::Unchecked(declaration.clone(), scope);
        match declaration {
            Decl::Variable(variable) => self.bind(scope, &variable.name, unchecked),
            Decl::Alias(alias) => self.bind(scope, &alias.name, unchecked),
            Decl::Struct(definition) => {
                self.bind(scope, &tag(&definition.name.identifier), unchecked);
            }
            Decl::Enum(definition) => {
                self.bind(scope, &tag(&definition.name), unchecked);
                self.register_enumerators(definition, scope);
            }
            Decl::Function(function) => self.register_function(function, scope),
            Decl::Namespace(name, members) => {
                let inner = self.open_namespace(name, scope);
                self.register_all(members, inner);
            }
            Decl::NamespaceAlias(name, target) => self.import(name, target, scope),
            Decl::Using(target) => self.import(target.identifier(), target, scope),
            Decl::UsingNamespace(target) => {
                if let [Entity::Namespace(used), ..] = self.lookup_quietly(target, scope)[..] {
                    self.scopes[scope].imports.push(used);
                }
            }
            Decl::StaticAssert(assertion) => self.assertions.push((assertion.clone(), scope)),
            Decl::Invalid(invalid) => self.register_invalid(invalid),
        }
    }

    fn register_enumerators(&mut self, definition: &Rc<EnumDecl>, scope: ScopeId) {
        if definition.is_scoped {
            return;
        }
        for enumerator in &definition.enumerators {
            let entity = Entity::Enumerator(definition.clone(), scope);
            self.bind(scope, &enumerator.name, entity);
        }
    }

    fn register_function(&mut self, function: &Rc<FunctionDecl>, mut scope: ScopeId) {
        let mut name = function.name.identifier().clone();
        if function.specifiers.is_kernel && !function.is_prototype() {
            self.kernels.push(Kernel {
                name: name.clone(),
                span: function.name.span,
                definition: Ok(Overload {
                    declaration: function.clone(),
                    scope,
                }),
            });
        }
        if let Some(owner) = function.name.scopes.last() {
            match self.find_namespace(&owner.identifier, scope) {
                Some(namespace) => scope = namespace,
                None => name = out_of_line_name(&owner.identifier, &name),
            }
        }
        let entity = Entity::Unchecked(Decl::Function(function.clone()), scope);
        self.bind(scope, &name, entity);
    }

    fn register_invalid(&mut self, invalid: &Rc<InvalidDecl>) {
        if let Some(name) = &invalid.kernel {
            self.kernels.push(Kernel {
                name: name.clone(),
                span: invalid.error.span,
                definition: Err(invalid.error.clone()),
            });
        }
        for name in &invalid.names {
            self.invalid.insert(name.clone(), invalid.clone());
        }
    }

    /// The scope of a namespace's members. Those of an unnamed namespace belong to the scope round it.
    pub(super) fn open_namespace(&mut self, name: &Name, scope: ScopeId) -> ScopeId {
        if name.is_empty() {
            return scope;
        }
        if let Some(existing) = self.find_namespace(name, scope) {
            return existing;
        }
        let inner = self.new_scope(scope);
        // A file that adds to `std` must not hide the library's.
        if scope == FILE_SCOPE
            && let Some(librarys) = self.find_namespace(name, LIBRARY_SCOPE)
        {
            self.scopes[inner].imports.push(librarys);
        }
        self.bind(scope, name, Entity::Namespace(inner));
        inner
    }

    fn find_namespace(&self, name: &str, scope: ScopeId) -> Option<ScopeId> {
        match self.scopes[scope].names.get(name)?.first()? {
            Entity::Namespace(inner) => Some(*inner),
            _ => None,
        }
    }

    /// Lets `name` stand in `scope` for whatever `target` does.
    fn import(&mut self, name: &Name, target: &QualifiedName, scope: ScopeId) {
        for entity in self.lookup_quietly(target, scope) {
            self.bind(scope, name, entity);
        }
    }

    /// A `using` may name what a missing header holds, which matters only if a kernel then uses it.
    fn lookup_quietly(&mut self, name: &QualifiedName, scope: ScopeId) -> Vec<Entity> {
        let undeclared_count = self.undeclared.len();
        let found = self.within(scope, name.span, |typer| typer.lookup(name));
        self.undeclared.truncate(undeclared_count);
        found.unwrap_or_default()
    }

    /// Reports the syntax errors at the top of the user's file that count even if no kernel reaches them.
    pub(super) fn report_certain_mistakes(&mut self, file: &[Decl]) {
        for declaration in file {
            if let Decl::Invalid(invalid) = declaration
                && invalid.error.span.file == USER_FILE
                && self.is_certain_mistake(invalid)
            {
                self.errors.push(syntax_error(&invalid.error));
            }
        }
    }

    fn is_certain_mistake(&self, invalid: &InvalidDecl) -> bool {
        let cause = &*invalid.error.cause;
        // An extra `}` would cut a kernel short unnoticed.
        if *cause == ParseError::UnmatchedBrace {
            return true;
        }
        // CUDA's host code may be anything, but OpenCL has none. A kernel's error waits until it is launched.
        !self.is_cuda() && !cause.is_unsupported() && invalid.kernel.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::error::TypeError;
    use crate::lang::typing::testing::{errors_in, opencl};

    #[test]
    fn what_does_not_parse_in_cuda_counts_only_where_it_is_used() {
        let invalid = "__device__ int f(int @) {}";
        assert_eq!(errors_in(invalid, ""), []);
        let errors = errors_in(invalid, "f(1);");
        assert!(matches!(errors[..], [TypeError::Syntax(_)]));
    }

    #[test]
    fn an_extra_brace_always_counts() {
        let error = TypeError::Syntax(ParseError::UnmatchedBrace);
        assert_eq!(errors_in("}", ""), [error]);
    }

    #[test]
    fn in_opencl_every_mistake_counts_but_an_unused_feature_does_not() {
        let count = |other: &str| {
            opencl(&format!("{other} kernel void k() {{}}"))
                .errors()
                .len()
        };
        assert_eq!(count("int f(int @) {}"), 1);
        assert_eq!(count("int f(int a, ...) {}"), 0);
    }

    #[test]
    fn using_what_a_missing_header_holds_is_no_error() {
        assert_eq!(errors_in("using namespace lib; using lib::f;", ""), []);
    }
}

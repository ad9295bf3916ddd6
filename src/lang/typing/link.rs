//! Takes in another file's declarations, for the sake of the functions that this one only declares.
//!
//! The other file has a scope inside this one's, which holds whatever would clash. The rest is shared.

use super::Typer;
use super::entity::{Entity, Overload, ScopeId, overloads};
use super::register::out_of_line_name;
use super::scope::{FILE_SCOPE, LIBRARY_SCOPE};
use crate::lang::cause::Spanned;
use crate::lang::parse::syntax::{CONSTRUCTOR, Decl, FunctionDecl, tag};
use crate::lang::token::Name;

impl Typer {
    /// The names that the device functions and methods with no body are defined under, in the order of the file.
    pub fn bodiless_functions(&self) -> Vec<Spanned<Name>> {
        let mut found = Vec::new();
        let users = (0..self.scopes.len()).filter(|&scope| !self.is_library(scope));
        for scope in users {
            for entities in self.scopes[scope].names.values() {
                let functions = overloads(entities);
                let lacking = functions
                    .iter()
                    .filter(|each| self.lacks_body(each, &functions));
                found
                    .extend(lacking.map(|each| {
                        spanned(each.declaration.name.identifier(), &each.declaration)
                    }));
                if let Some(Entity::Unchecked(Decl::Struct(definition), _)) = entities.first() {
                    found.extend(self.bodiless_methods(
                        &definition.name.identifier,
                        &definition.members,
                        scope,
                    ));
                }
            }
        }
        found.sort_by_key(|function| function.span);
        found
    }

    /// Overloads are told apart only by their numbers of parameters, which needs no typing.
    fn lacks_body(&self, function: &Overload, namesakes: &[Overload]) -> bool {
        let declaration = &function.declaration;
        let defines_it = |other: &Overload| {
            !other.declaration.is_prototype()
                && other.declaration.parameters.len() == declaration.parameters.len()
        };
        declaration.is_prototype()
            && !declaration.specifiers.is_kernel
            && self.runs_on_device(declaration, function.scope)
            && !namesakes.iter().any(defines_it)
    }

    fn bodiless_methods(
        &self,
        owner: &Name,
        members: &[Decl],
        scope: ScopeId,
    ) -> Vec<Spanned<Name>> {
        let mut found = Vec::new();
        for member in members {
            let Decl::Function(declaration) = member else {
                continue;
            };
            let name = declaration.name.identifier();
            let definitions =
                overloads(self.lookup_unqualified(scope, &out_of_line_name(owner, name)));
            let method = Overload {
                declaration: declaration.clone(),
                scope,
            };
            if self.lacks_body(&method, &definitions) {
                found.push(spanned(
                    if name == CONSTRUCTOR { owner } else { name },
                    declaration,
                ));
            }
        }
        found
    }

    /// `library` holds the parts of the built-in library that only `file` needs.
    pub fn link(&mut self, library: &[Decl], file: &[Decl]) {
        self.register_all(library, LIBRARY_SCOPE);
        let own = self.new_scope(FILE_SCOPE);
        self.link_declarations(file, own, FILE_SCOPE);
    }

    fn link_declarations(&mut self, declarations: &[Decl], own: ScopeId, shared: ScopeId) {
        for declaration in declarations {
            let unchecked = Entity::Unchecked(declaration.clone(), own);
            match declaration {
                Decl::Namespace(name, members) if name.is_empty() => {
                    self.register_all(members, own)
                }
                Decl::Namespace(name, members) => {
                    let inner_shared = self.open_namespace(name, shared);
                    let inner_own = self.open_namespace(name, own);
                    self.scopes[inner_own].imports.push(inner_shared);
                    self.link_declarations(members, inner_own, inner_shared);
                }
                Decl::Function(function) if function.specifiers.is_kernel => {}
                Decl::Function(function) if !function.name.scopes.is_empty() => {
                    self.register(declaration, shared)
                }
                Decl::Function(function) => {
                    let name = function.name.identifier();
                    let namesakes = overloads(self.lookup_in(shared, name));
                    let is_wanted = namesakes
                        .iter()
                        .any(|each| self.lacks_body(each, &namesakes));
                    let clashes = namesakes.iter().any(|each| each.scope != own);
                    let is_exported =
                        !function.specifiers.is_static && (function.is_prototype() || is_wanted);
                    let is_shared = !clashes || is_exported;
                    self.bind(if is_shared { shared } else { own }, name, unchecked);
                }
                Decl::Variable(variable) => {
                    let mut namesakes = self.lookup_in(shared, &variable.name).iter();
                    let is_shared =
                        variable.specifiers.is_extern || namesakes.all(is_extern_variable);
                    self.bind(
                        if is_shared { shared } else { own },
                        &variable.name,
                        unchecked,
                    );
                }
                // C++ asks that two files define a struct of one name alike.
                Decl::Struct(definition) => {
                    self.bind(shared, &tag(&definition.name.identifier), unchecked)
                }
                Decl::Alias(alias) if self.lookup_in(shared, &alias.name).is_empty() => {
                    self.bind(shared, &alias.name, unchecked);
                }
                Decl::Enum(definition)
                    if self.lookup_in(shared, &tag(&definition.name)).is_empty() =>
                {
                    self.register(declaration, shared)
                }
                Decl::StaticAssert(_) => {}
                _ => self.register(declaration, own),
            }
        }
    }
}

fn is_extern_variable(entity: &Entity) -> bool {
    matches!(entity, Entity::Unchecked(Decl::Variable(variable), _) if variable.specifiers.is_extern)
}

fn spanned(name: &Name, declaration: &FunctionDecl) -> Spanned<Name> {
    Spanned {
        cause: Box::new(name.clone()),
        span: declaration.name.span,
    }
}
